import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { type Finding, knownLayoutOf, rootsAround } from '@saltern/check';
import { isWithin } from '@saltern/text';
import { type Home, Project, type Roots } from './project.ts';
import { WatchedDisk } from './watched-disk.ts';

export interface Listener {
  /** The findings in one open file, before those of all. */
  onFile(file: string, findings: readonly Finding[]): void;
  onAll(findings: readonly Finding[]): void;
  /** Roots are being read for the first time. What it gives is called at the end. */
  onIndexing(): () => void;
  onFault(error: unknown): void;
  onUnwatched(error: unknown): void;
}

/** Lets the request that comes with a keystroke go first. */
const AFTER_EDIT_MS = 2;
/** An editor saves a file in several steps. */
const AFTER_DISK_CHANGE_MS = 30;
const LONGEST_TURN_MS = 4;
/** If the whole check takes longer, the edited file's own findings are sent ahead. */
const WAIT_FOR_ALL_MS = 15;
const TEMPLATE = /\.(sls|jinja2?|j2)$/;

const keyOf = (roots: Roots): string =>
  JSON.stringify(roots, (_, value) => (value instanceof Map ? [...value] : value));

/** The trees that the editor's files are in. It checks them after each change, between the editor's requests. */
export class Workspace {
  readonly files: WatchedDisk;
  /** The latest first. */
  private readonly projects: Project[] = [];
  private readonly edited = new Set<string>();
  private round = new AbortController();
  private rounds = Promise.resolve();
  private timer?: NodeJS.Timeout;
  private endIndexing?: () => void;

  /** Without `given`, roots are looked for in the editor's `folders` and around each file that is opened. */
  constructor(
    private readonly given: Roots | undefined,
    private readonly folders: readonly string[],
    private readonly listener: Listener,
  ) {
    this.files = new WatchedDisk({
      onChange: () => this.checkSoon(AFTER_DISK_CHANGE_MS),
      onUnwatched: listener.onUnwatched,
    });
    for (const roots of given ? [given] : folders.map(knownLayoutOf)) if (roots) this.add(roots);
  }

  /** Without a text, the file is closed. */
  edit(file: string, text: string | undefined): void {
    this.files.edit(file, text);
    if (text === undefined) this.edited.delete(file);
    else this.edited.add(file);
    this.round.abort();
    clearTimeout(this.timer);
    this.timer = undefined;
    this.checkSoon(AFTER_EDIT_MS);
  }

  async homeOf(file: string): Promise<Home | undefined> {
    return (await this.projectFor(file))?.homeOf(file);
  }

  private async projectOf(file: string): Promise<Project | undefined> {
    for (const project of this.projects) if (await project.homeOf(file)) return project;
    return undefined;
  }

  private async projectFor(file: string): Promise<Project | undefined> {
    const known = await this.projectOf(file);
    if (known || this.given) return known;
    const folder = this.folders.find((own) => isWithin(own, file));
    const roots = rootsAround(file, folder);
    const isClass = roots.saltclass !== undefined && isWithin(roots.saltclass, file);
    return TEMPLATE.test(file) || isClass ? this.add(roots) : undefined;
  }

  private add(roots: Roots): Project {
    const same = this.projects.find((project) => keyOf(project.roots) === keyOf(roots));
    if (same) return same;
    const project = new Project(roots, this.files);
    this.projects.unshift(project);
    this.checkSoon(AFTER_EDIT_MS);
    return project;
  }

  private checkSoon(delayMs: number): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.round.abort();
      this.round = new AbortController();
      const { signal } = this.round;
      this.rounds = this.rounds.then(() => this.check(signal)).catch(this.unlessEnded(signal));
    }, delayMs);
  }

  private unlessEnded(signal: AbortSignal) {
    return (error: unknown): undefined => {
      if (error !== signal.reason) this.listener.onFault(error);
    };
  }

  /** A round that is ended early loses nothing, as the check keeps its finished steps. */
  private async check(signal: AbortSignal): Promise<void> {
    const ended = once(signal, 'abort');
    let turnStart = performance.now();
    async function giveWay(waited?: Promise<unknown>): Promise<void> {
      signal.throwIfAborted();
      if (waited) await Promise.race([waited, ended]);
      if (performance.now() - turnStart > LONGEST_TURN_MS) {
        // The connection takes one turn to read a message, and another to act on it.
        for (let turn = 0; turn < 3; turn++) await setImmediate();
        turnStart = performance.now();
      }
      signal.throwIfAborted();
    }

    const changes = this.files.takeChanges();
    for (const project of this.projects) await project.forget(changes);
    const ahead = new Map<string, readonly Finding[]>();
    const sendAhead = (): void => {
      for (const [file, findings] of signal.aborted ? [] : ahead) {
        this.edited.delete(file);
        this.listener.onFile(file, findings);
      }
      ahead.clear();
    };
    // The latest first: an editor may open many files as it starts.
    for (const file of [...this.edited].reverse()) {
      const project = await this.projectFor(file);
      await giveWay();
      const findings = await (await project?.setup())?.checkOne(file).catch(this.unlessEnded(signal));
      ahead.set(file, findings ?? []);
      if (!project?.findings || this.edited.size > 1) sendAhead();
    }

    const timer = setTimeout(sendAhead, WAIT_FOR_ALL_MS);
    try {
      await this.checkAll(giveWay, signal);
    } finally {
      clearTimeout(timer);
    }
  }

  private async checkAll(giveWay: (waited?: Promise<unknown>) => Promise<void>, signal: AbortSignal): Promise<void> {
    const all: Finding[] = [];
    for (const project of [...this.projects]) {
      if (!project.findings) this.endIndexing ??= this.listener.onIndexing();
      const findings = await project
        .setup()
        .then((setup) => setup.checkAll(giveWay))
        .catch(this.unlessEnded(signal));
      signal.throwIfAborted();
      project.findings = findings ?? [];
      // A file in the roots of two projects has the findings of the one that answers for it.
      for (const finding of project.findings)
        if (this.projects.length === 1 || ((await this.projectOf(finding.file)) ?? project) === project)
          all.push(finding);
    }
    this.edited.clear();
    this.listener.onAll(all);
    this.endIndexing?.();
    this.endIndexing = undefined;
  }
}
