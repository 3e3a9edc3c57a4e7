/** The address of a `JSValue` on the heap, which is how quickjs-wasi passes one. Its owner must free it. */
export type Handle = number;

/** The part of the module's exports that the sandbox uses. QuickJS's own functions take a `JSValue` as a `bigint`. */
export interface CApi {
  readonly memory: WebAssembly.Memory;
  readonly __indirect_function_table: WebAssembly.Table;
  readonly __stack_pointer: WebAssembly.Global;
  _initialize(): void;
  malloc(size: number): number;
  realloc(address: number, size: number): number;
  free(address: number): void;

  qjs_init(): number;
  qjs_get_context_ptr(): number;
  qjs_get_runtime_ptr(): number;
  qjs_set_memory_limit(bytes: number): void;
  qjs_set_max_stack_size(bytes: number): void;
  qjs_set_interrupt_handler(enabled: number): void;
  qjs_set_promise_rejection_handler(enabled: number): void;
  qjs_run_gc(): void;
  qjs_set_gc_threshold(bytes: number): void;
  qjs_get_allocated_size(): number;

  qjs_eval(code: number, length: number, file: number, flags: number): Handle;
  qjs_call(callee: Handle, receiver: Handle, count: number, handles: number): Handle;
  /** Gives 0 when there is no job, and less when the job has thrown. */
  qjs_execute_pending_job(): number;
  qjs_get_global(): Handle;
  qjs_get_global_lexical_object(): Handle;
  qjs_set_prop_value(object: Handle, key: Handle, value: Handle): number;
  qjs_new_host_function(name: number, length: number, parameters: number): Handle;
  qjs_new_string(utf8: number, length: number): Handle;
  qjs_new_number(value: number): Handle;
  qjs_get_undefined(): Handle;
  qjs_is_string(value: Handle): number;
  qjs_get_float64(value: Handle): number;
  qjs_get_string_len(value: Handle, length: number): number;
  qjs_free_cstring(utf8: number): void;
  qjs_get_bytes(value: Handle, length: number, problem: number): number;
  qjs_get_value_ptr(value: Handle): number;
  qjs_promise_state(promise: Handle): number;
  qjs_promise_result(promise: Handle): Handle;
  qjs_free_value(value: Handle): void;
  qjs_is_exception(value: Handle): number;
  qjs_is_uncatchable_error(value: Handle): number;
  qjs_get_exception(): Handle;
  qjs_throw(value: Handle): Handle;

  JS_NewStringUTF16(context: number, units: number, count: number): bigint;
  JS_ToCStringLenUTF16(context: number, count: number, value: bigint): number;
  JS_FreeCStringUTF16(context: number, units: number): void;
  JS_SetUncatchableError(context: number, value: bigint): void;
  JS_ClearUncatchableError(context: number, value: bigint): void;
}
