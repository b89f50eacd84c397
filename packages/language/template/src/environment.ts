import type { Logger, RenderSettings } from '@saltern/config';
import type { KindName, Source } from '@saltern/registry';
import type { Mapping, Place, Value } from '@saltern/values';
import type { Provenance } from './provenance/provenance.ts';

/** What a function such as `pillar.get` gives for a path and a default, or `undefined` where only a call can tell. */
export type Getter = (path: string, fallback: Value | undefined) => Value | undefined;

/** What `salt['module.function'](...)` calls. Arguments keep their identity, so a function can change them. */
export interface Functions {
  has(name: string): Promise<boolean>;
  /** Throws a `UserError` when the function is unknown, is given wrong arguments, or fails. */
  call(name: string, args: readonly Value[], kwargs: Mapping): Promise<Value>;
  /** Stands for a function that only looks a path up, until any other function has run. */
  getter?(name: string): Promise<Getter | undefined>;
  /** For a name that `has` denies: a sentence such as `Did you mean "pillar.get"?`. */
  suggest?(name: string): Promise<string | undefined>;
}

export type PythonRenderer = 'py' | 'pyobjects' | 'pydsl' | 'mako';

/** A file for one of the renderers that run in Python. For `py`, its `run()` gives the result. */
export interface PythonScript {
  readonly renderer: PythonRenderer;
  readonly source: string;
  /** As its tracebacks name it. */
  readonly path: string;
  /** Its globals, beside `__salt__` and its kin. */
  readonly variables: Mapping;
  /** The text of a file that it imports, by its path in the tree. */
  read(path: string): Promise<string | undefined>;
  /** Told what each function that it calls has given. */
  onReturn(name: string, value: Value): void;
}

/** What a template can see of the minion that it is rendered for. */
export interface RenderEnvironment {
  readonly functions: Functions;
  readonly grains: Mapping;
  readonly pillar: Mapping;
  readonly opts: Mapping;
  readonly settings: RenderSettings;
  readonly log: Logger;
  /** The text of a file that a template imports or includes, by its path in the tree. */
  readTemplate(path: string, saltenv: string): Promise<string | undefined>;
  /** A token that only this minion can open. */
  seal(plaintext: string): Promise<string>;
  /** Absent where no state is run and no pillar compiled, so that all slots and tokens are plain text. */
  readonly provenance?: Provenance;
  /** Only for the template of a running state: gives a text with its tokens opened. */
  readonly open?: (text: string) => Promise<string>;
  /** Throws a `RenderError` with the traceback. */
  readonly runPython?: (script: PythonScript) => Promise<Value>;
  /** The tree's own extensions of a kind. */
  readonly own?: <Definition>(kind: KindName) => Source<Definition>;
  /** To be called before a template runs that is no sandbox. Absent where none may. */
  readonly beforeOwnCode?: () => void;
}

export interface RenderRequest {
  readonly source: string;
  /**
   * The file's path in the tree. It gives `tpldir` and its kin, anchors relative imports and appears in errors.
   * A text without one is no file of the tree, and spells no slot and no token.
   */
  readonly path?: string;
  readonly saltenv: string;
  /** Set for an SLS file, which gets `sls`, `slspath` and their kin, and the `jinja_sls_env` options. */
  readonly sls?: string;
  /** More names for the template. They win over the standard ones. */
  readonly variables?: Mapping;
  /** An undefined name prints as nothing, where it would be an error. */
  readonly lenient?: boolean;
}

export interface RenderedText {
  readonly text: string;
  /** The text with the signs that came from data masked, for `readDocument`. */
  readonly masked?: string;
  /** The template and line that wrote a line of the text. */
  placeOfLine(line: number): Place | undefined;
  /** Whether the template, or one that it pulled in, mentions this variable. */
  mentions(name: string): boolean;
  /** The text follows from the source and the Jinja options alone, whatever values the same variables have. */
  isConstant(): boolean;
}

export interface RenderedData {
  readonly value: Value;
  /** The value with the signs that came from a minion or a caller masked, if there are any. */
  readonly masked?: Value;
  /** Where the user wrote the entry at this path of keys and indexes, or its nearest parent. Slow: for errors. */
  placeOf(path: readonly Value[]): Place | undefined;
  /** The same for each line that the entry takes up, or its first ones. Absent where the data was not read from text. */
  readonly placesOf?: (path: readonly Value[], most?: number) => Place[];
}
