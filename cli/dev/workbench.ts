import { EventEmitter } from "node:events";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { compileScript } from "../../generator/compile.js";
import { type Diagnostic, hasErrors } from "../../generator/diagnostics/diagnostic.js";
import { stemOf } from "../../generator/names.js";
import type { Project } from "../../generator/project.js";
import { messageOf } from "../../runtime/core/error.js";
import type { Llm } from "../../runtime/core/llm.js";
import type { SessionKey, Store } from "../../runtime/core/store.js";
import { Runner } from "../../runtime/runner.js";
import { resolveAndBuild } from "../build-project.js";
import { type App, loadApp, loadUnlessLibrary } from "../load-app.js";
import { findSpecs, shownPath } from "../project-files.js";
import { continuingScript } from "../testing/continuing-script.js";
import type { DevApp, DevStatus } from "./api.js";
import { ProjectCode } from "./project-code.js";
import { buildSoundSpecs } from "./sound-specs.js";

interface Served {
  readonly runner: Runner;
  readonly described: DevApp;
  /** All that the runner was made from. While it is the same, the runner stays. */
  readonly inputs: string;
}

/** The apps that `adk-gen dev` serves. Each keeps its last good build until a newer one has loaded. */
export class Workbench extends EventEmitter<{ status: [DevStatus] }> {
  status: DevStatus;
  readonly #store: Store;
  readonly #code: ProjectCode;
  readonly #served = new Map<string, Served>();
  readonly #retiring = new Set<Runner>();
  #project: Project | undefined;
  #scripted: { readonly text: string; readonly model: Llm } | undefined;

  constructor(projectDir: string, store: Store, script: string | undefined, model?: string) {
    super();
    this.setMaxListeners(0);
    this.#store = store;
    this.#code = new ProjectCode(projectDir);
    this.status = { revision: 0, script, model, diagnostics: [], failures: [], apps: [] };
  }

  get runners(): Runner[] {
    return [...this.#served.values()].map(({ runner }) => runner);
  }

  /** The runner whose build runs the session's turn, since only that one has the text that is still arriving. */
  runnerAt(session: SessionKey): Runner | undefined {
    const earlier = [...this.#retiring].find(
      (runner) => runner.appName === session.appName && isRunningIn(runner, session),
    );
    return earlier ?? this.#served.get(session.appName)?.runner;
  }

  /** Reads every file that matters through `project`, which is how they come to be watched. `again` asks for another build. */
  async rebuild(project: Project, signal: AbortSignal, again: () => void): Promise<void> {
    this.#project = project;
    this.#code.onLoadable = again;
    const diagnostics: Diagnostic[] = [];
    const failures: string[] = [];
    try {
      const built = await resolveAndBuild(project, signal);
      diagnostics.push(...built.diagnostics);
      const specs = findSpecs(project);
      const sound = hasErrors(diagnostics) ? buildSoundSpecs(project, diagnostics) : specs;
      const apps = await this.#load(sound, project, failures);
      const ofScript = this.#readScript(apps, project, failures.length === 0 && sound.length === specs.length);
      diagnostics.push(...ofScript);
      if (!hasErrors(ofScript)) for (const app of apps) this.#serve(app, project, failures);
      const names = new Set(specs.map(stemOf));
      for (const name of this.#served.keys()) if (!names.has(name)) this.#retire(name);
    } catch (error) {
      failures.push(messageOf(error));
    }
    const apps = [...this.#served.values()]
      .map(({ described }) => described)
      .sort((a, b) => (a.name < b.name ? -1 : 1));
    this.status = { ...this.status, revision: this.status.revision + 1, diagnostics, failures, apps };
    this.emit("status", this.status);
  }

  /** Loads an app with modules of its own, so that it finds them as a new process would. */
  async loadApart(specFile: string): Promise<{ app: App; project: Project }> {
    const project = this.#project;
    if (!project) throw new Error("nothing has been built yet");
    return {
      app: await loadApp(specFile, resolve(project.dir, project.folders.generated), this.#code.apart()),
      project,
    };
  }

  /** Stops the runs of earlier builds at their next event, as a server does for those of the latest. */
  async handOverEarlier(graceMs: number): Promise<void> {
    await Promise.all([...this.#retiring].map(({ runs }) => runs.handOver(graceMs)));
  }

  async close(): Promise<void> {
    await Promise.all([...this.runners, ...this.#retiring].map((runner) => runner.close()));
  }

  async #load(specFiles: readonly string[], project: Project, failures: string[]): Promise<App[]> {
    const code = this.#code;
    const apps: App[] = [];
    code.refresh();
    for (const file of specFiles) {
      try {
        const app = await loadUnlessLibrary(
          shownPath(project.dir, file),
          resolve(project.dir, project.folders.generated),
          code,
        );
        if (app) apps.push(app);
        else this.#retire(stemOf(file));
      } catch (error) {
        failures.push(messageOf(error));
      }
    }
    for (const file of code.files) project.read(file);
    return apps;
  }

  /** A script that has not changed keeps its place in each session. Its agents can be checked only if every app loaded. */
  #readScript(apps: readonly App[], project: Project, allLoaded: boolean): readonly Diagnostic[] {
    const { script } = this.status;
    if (script === undefined) return [];
    const { diagnostics, result } = compileScript(
      script,
      (path) => project.read(resolve(path)),
      allLoaded ? apps.map(({ spec }) => spec) : [],
    );
    const text = JSON.stringify(result);
    if (result && text !== this.#scripted?.text) this.#scripted = { text, model: continuingScript(result) };
    return diagnostics;
  }

  #serve({ spec, declaration, create, options }: App, { dir, folders }: Project, failures: string[]): void {
    const { name } = spec;
    const inputs = JSON.stringify([declaration, spec.file, this.#code.revision, this.#scripted?.text]);
    if (this.#served.get(name)?.inputs === inputs) return;
    try {
      const grants = readFileSync(resolve(dir, folders.generated, `${name}.grants.md`), "utf8");
      const runner = new Runner({
        appName: name,
        agent: create({ ...options, model: this.#scripted?.model ?? this.status.model }),
        store: this.#store,
      });
      this.#retire(name);
      this.#served.set(name, {
        runner,
        inputs,
        described: { name, file: shownPath(dir, spec.file), declaration, grants },
      });
    } catch (error) {
      failures.push(`${shownPath(dir, spec.file)}: ${messageOf(error)}`);
    }
  }

  /** A run that is under way finishes on the build that it began with. */
  #retire(name: string): void {
    const runner = this.#served.get(name)?.runner;
    if (!runner) return;
    this.#served.delete(name);
    this.#retiring.add(runner);
    // A request may hold the runner and not have begun its run.
    const close = (): Promise<unknown> =>
      runner
        .idle()
        .then(() => runner.close())
        .finally(() => this.#retiring.delete(runner));
    setTimeout(close, 1000).unref();
  }
}

function isRunningIn({ runs }: Runner, session: SessionKey): boolean {
  let isIdle = false;
  runs.whenIdle(session, () => {
    isIdle = true;
  });
  return !isIdle;
}
