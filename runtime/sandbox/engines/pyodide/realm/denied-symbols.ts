/**
 * What stock Pyodide's JavaScript offers a library and the sandbox withholds, by the reason. A library that names one of
 * these still links and loads, and its call ends only if it calls one.
 */
const DENIED: Readonly<Record<string, string>> = {
  "it runs JavaScript": String.raw`
    emscripten_asm_const_\w+ emscripten_(async_)?(run|load)_script\w* emscripten_throw_(number|string)
    emscripten_get_compiler_setting emscripten_debugger ffi_\w+_js`,
  "it is part of Pyodide's bridge to JavaScript": String.raw`
    _?Jsv?[A-Z_]\w+ _*(hiwire|js2python|python2js|pyproxy|pyproxyGen|agen)_\w+ (destroy|gc_register)_(prox|jsarray)\w+
    (capture|restore)_stderr (save|restore)State [gs]et_suspender proxy_cache_[gs]et get_length_(helper|string)
    wrap_(async_)?generator create_(promise_handles|once_callable) jslib_init_\w+ new_error fail_test raw_call_js
    set_pyodide_module is_comlink_proxy handle_next_result_js can_run_sync_js my_dict_converter throw_no_gil
    get_async_js_call_done_callback array_to_js pyodide_js_init syncifyHandler emscripten_log_impl_js
    emscripten_set_up_async_input_device_js`,
  "it uses the network": String.raw`
    __syscall_(accept4|bind|connect|getpeername|getsockname|getsockopt|listen|recvfrom|recvmsg|sendmsg|sendto)
    _maybe_(connect|recvfrom|sendto)_async _try_shutdown emscripten_async_wget\w* emscripten_websocket_\w+
    emscripten_set_socket_\w+ setNetworkCallback`,
  "it needs an event loop or a worker": String.raw`
    emscripten_promise_\w+ emscripten_(set|clear)_(immediate|interval|timeout)(_loop)? _?emscripten_\w*main_loop\w*
    emscripten_\w+_animation_frame\w* emscripten_async_call emscripten_(call|create|destroy|get)_worker\w*
    emscripten_(exit_with_live_runtime|unwind_to_js_event_loop) _emscripten_dlopen_js _dlsym_catchup_js
    emscripten_(run_preload_plugins|get_preloaded_image_data)\w* _emscripten_fs_load_embedded_files`,
  "it needs a screen, sound or an input device": String.raw`
    (emscripten_|_)?gl[A-Z]\w+ egl[A-Z]\w+ (emscripten_)?SDL_\w+ (IMG|Mix|TTF)_\w+ (roto)?zoomSurface
    (box|ellipse|filledEllipse|line|pixel|rectangle)(Color|RGBA) emscripten_\w*webgl\w+ emscripten_html5_\w+
    emscripten_set_\w+_callback_on_thread _emscripten_get_last_\w+_event emscripten_(hide_mouse|vibrate\w*)
    emscripten_\w*(fullscreen|pointerlock|canvas|gamepad|orientation|battery|visibility|window_title)\w*
    emscripten_\w+_(element_css_size|screen_size|device_pixel_ratio)`,
  "it reads the host's call stack": String.raw`
    _Unwind_GetIPInfo emscripten_pc_get_\w+ emscripten_stack_(snapshot|unwind_buffer)`,
};

const PATTERNS = Object.entries(DENIED).map(
  ([reason, names]) => [reason, new RegExp(`^(${names.trim().split(/\s+/).join("|")})$`)] as const,
);

/** Why the sandbox withholds this function, or `undefined` if it is none of those. */
export function reasonToDeny(name: string): string | undefined {
  return PATTERNS.find(([, pattern]) => pattern.test(name))?.[0];
}

/** Stands in for a function that a library names and cannot have. */
export function refusal(name: string): () => never {
  return () => {
    const reason = reasonToDeny(name);
    throw new Error(`it called ${name}, which the sandbox does not provide${reason ? `, because ${reason}` : ""}`);
  };
}
