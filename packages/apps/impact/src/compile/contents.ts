import { isUtf8 } from 'node:buffer';
import { join } from 'node:path';
import { loadSerializer } from '@saltern/builtin';
import type { Chunk, Context, RunningState } from '@saltern/engine';
import {
  chooseFromAll,
  listFolder,
  NO_SOURCE_FOUND,
  type Rendered,
  renderTemplate,
  renderUnlessBinary,
  type Source,
  type SourceFolder,
  usesTemplate,
} from '@saltern/kit';
import { textsIn } from '@saltern/template';
import { bytesOf, parseSaltUrl, type TreeFile } from '@saltern/tree';
import {
  isMapping,
  isTruthy,
  listOf,
  lookup,
  type Mapping,
  mapping,
  str,
  UserError,
  type Value,
} from '@saltern/values';

/** What a state would put into a file. */
export interface Contents {
  /** The path under the state's `name`, for a file of `file.recurse`. */
  readonly within?: string;
  /** The source in the tree, which is copied as it is unless there is `made`. */
  readonly file?: TreeFile;
  readonly source?: Source;
  readonly made?: string | Uint8Array;
  readonly rendered?: Rendered;
}

/** All that decides what a state does, beside its arguments. */
export interface Inputs {
  /** The files that it manages whole. */
  readonly files: Contents[];
  readonly others: Value[];
}

/** These render their sources unless they are told not to. */
const RENDERS_BY_DEFAULT = /^file\.(append|prepend|blockreplace)$/;
const NO_VARIABLES = new Set(['source', 'template', 'context', 'defaults', 'order']);

export const isOn = (value: Value | undefined): boolean =>
  isTruthy(value) && !/^(false|no|off|0)$/i.test(str(value ?? null));

export const pathOf = ({ name }: Pick<Chunk, 'name'>, { within }: Contents): string =>
  within ? join(name, within) : name;

export const bytesIn = ({ made, file }: Contents): Buffer =>
  made === undefined && file ? bytesOf(file) : Buffer.from(made ?? '');

/** Works out the files of one minion's states as those states would, but looks at no machine. */
export class ContentsReader {
  readonly #accumulators = new Map<string, Mapping>();
  readonly #context: Context & { readonly state: RunningState };

  constructor(context: Context, chunks: readonly Chunk[]) {
    // A token stays a token, which is the same at both revisions if its secret is.
    const opener = { token: async (token: string) => token, made() {}, async foreign() {} };
    const unseal = async (text: string) => (await context.provenance?.marks.open(text, opener)) ?? text;
    this.#context = { ...context, state: { unseal } as RunningState };
    for (const { module, fun, name, args } of chunks) {
      if (module !== 'file' || fun !== 'accumulated') continue;
      const path = str(args.get('filename') ?? '');
      const ofFile = this.#accumulators.get(path) ?? new Map();
      this.#accumulators.set(
        path,
        ofFile.set(name, [...new Set([...listOf(ofFile.get(name)), ...listOf(args.get('text'))])]),
      );
    }
  }

  async inputsOf(chunk: Chunk): Promise<Inputs> {
    const inputs: Inputs = { files: [], others: [this.#accumulators.get(chunk.name) ?? null] };
    const fullName = `${chunk.module}.${chunk.fun}`;
    if (fullName === 'file.managed') await this.#addManaged(chunk, inputs);
    else if (fullName === 'file.recurse') await this.#addRecursed(chunk, inputs);
    else await this.#addNamed(chunk, inputs, RENDERS_BY_DEFAULT.test(fullName) ? 'jinja' : null);
    const serialized = fullName === 'file.serialize' ? await this.#serialized(chunk) : undefined;
    if (serialized) inputs.files.push(serialized);
    return inputs;
  }

  /** The same file, by the arguments of `chunk` and this reader's pillar. */
  again(chunk: Chunk, { source, within }: Contents): Promise<Contents | undefined> {
    if (source) return this.#read(chunk, source, within);
    return chunk.fun === 'serialize' ? this.#serialized(chunk) : this.#inline(chunk);
  }

  async #serialized({ args }: Chunk): Promise<Contents | undefined> {
    const bytes = await (await loadSerializer())(new Map(args), this.#context);
    return bytes && { made: isUtf8(bytes) ? bytes.toString() : bytes };
  }

  #templating({ args }: Chunk, fallback: Value = null) {
    const template = str(args.has('template') ? (args.get('template') as Value) : fallback);
    const request = { template, defaults: args.get('defaults'), context: args.get('context') };
    return usesTemplate(request) ? request : undefined;
  }

  #variables({ name, args }: Chunk, within?: string): Mapping {
    const variables = mapping({ user: null, group: null, mode: null, attrs: null });
    for (const [key, value] of args) if (!NO_VARIABLES.has(key)) variables.set(key, value);
    const [mode, accumulator] = [args.get('mode') ?? null, this.#accumulators.get(name)];
    if (mode !== null) variables.set('mode', str(mode).padStart(4, '0'));
    if (accumulator) variables.set('accumulator', accumulator);
    return variables.set('name', pathOf({ name }, { within }));
  }

  /** `undefined` for what the tree does not have. */
  async #find(chunk: Chunk, url: string): Promise<Source | undefined> {
    const parsed = parseSaltUrl(url);
    const saltenv = parsed?.saltenv ?? this.#saltenvOf(chunk);
    const file = parsed && (await this.#context.files.find(saltenv, parsed.path));
    return file && { url, location: { kind: 'tree', path: parsed.path, saltenv }, fetch: async () => file };
  }

  #saltenvOf({ args, saltenv }: Chunk): string {
    return str(args.get('saltenv') ?? saltenv ?? 'base');
  }

  async #read(chunk: Chunk, source: Source, within?: string, template?: Value): Promise<Contents> {
    const request = this.#templating(chunk, template);
    const rendered =
      request && (await renderUnlessBinary(this.#context, source, request, this.#variables(chunk, within)));
    return { within, source, file: await source.fetch(), rendered, made: rendered?.text };
  }

  async #lookUp({ args }: Chunk, argument: string): Promise<Value[]> {
    const [kind, data] = argument.endsWith('_pillar')
      ? ['Pillar', await this.#context.pillar()]
      : ['Grain', await this.#context.grains()];
    return listOf(args.get(argument)).map((key) => {
      const value = lookup(data, str(key), str(args.get('contents_delimiter') ?? ':'));
      if (value === undefined) throw new UserError(`${kind} ${str(key)} does not exist`);
      return value;
    });
  }

  async #inline(chunk: Chunk): Promise<Contents | undefined> {
    const { args } = chunk;
    const from = ['contents_pillar', 'contents_grains'].find((name) => isTruthy(args.get(name)));
    const parts = from ? (await this.#lookUp(chunk, from)).flat() : listOf(args.get('contents'));
    if (parts.length === 0) return undefined;
    if (parts[0] instanceof Uint8Array) return { made: parts[0] };
    const source = parts
      .map((part) =>
        str(part)
          .replace(/\r\n?/g, '\n')
          .replace(/[^\n]$/, '$&\n'),
      )
      .join('');
    const request = this.#templating(chunk);
    if (!request) return { made: await this.#context.state.unseal(source) };
    const template = { source, saltenv: this.#saltenvOf(chunk) };
    return { made: (await renderTemplate(this.#context, template, request, this.#variables(chunk))).text };
  }

  async #addManaged(chunk: Chunk, inputs: Inputs): Promise<void> {
    const written = chunk.args.get('source');
    if (!isTruthy(written)) {
      const inline = await this.#inline(chunk);
      if (inline) inputs.files.push(inline);
      return;
    }
    const urls = listOf(written).map((item) => str((isMapping(item) ? [...item.keys()][0] : item) ?? null));
    for (const url of urls) {
      if (!parseSaltUrl(url)) {
        // The absent host says that only the minion can read this template.
        if (this.#templating(chunk)) this.#context.host.files.read(url);
        return this.#addNamed(chunk, inputs, null);
      }
      const source = await this.#find(chunk, url);
      if (!source) continue;
      inputs.files.push(await this.#read(chunk, source));
      return this.#addSums(chunk, inputs);
    }
    throw new UserError(urls.length === 1 ? `Source file ${urls[0]} not found` : NO_SOURCE_FOUND);
  }

  async #addSums(chunk: Chunk, { files: [contents], others }: Inputs): Promise<void> {
    const sums = await this.#find(chunk, str(chunk.args.get('source_hash') ?? ''));
    others.push((await sums?.fetch())?.sha256() ?? null, this.#keptMode(chunk, 'mode', contents?.file));
  }

  /** Git keeps only whether a file may be run. */
  #keptMode({ args }: Chunk, argument: string, file?: TreeFile): Value {
    return args.get(argument) === 'keep' && file ? file.mode & 0o100 : null;
  }

  async #addRecursed(chunk: Chunk, { files, others }: Inputs): Promise<void> {
    const { args } = chunk;
    const folders: SourceFolder[] = [];
    for (const url of listOf(args.get('source'))) {
      const isWanted = folders.length === 0 || isOn(args.get('merge'));
      const folder = isWanted && (await listFolder(this.#context, str(url), this.#saltenvOf(chunk)));
      if (folder) folders.push(folder);
    }
    if (folders.length === 0) throw new UserError('Recurse failed: none of the specified sources were found');
    const chosen = chooseFromAll(folders, {
      include_pat: listOf(args.get('include_pat')).map(str),
      exclude_pat: listOf(args.get('exclude_pat')).map(str),
      maxdepth: Number(args.get('maxdepth') ?? Number.POSITIVE_INFINITY),
      include_empty: isOn(args.get('include_empty')),
      keep_symlinks: isOn(args.get('keep_symlinks')),
    });
    others.push([...chosen.folders], new Map(chosen.symlinks));
    for (const [within, from] of chosen.files) {
      const file = (await this.#context.files.find(from.saltenv, from.path)) as TreeFile;
      const source: Source = {
        url: `salt://${from.path}`,
        location: { kind: 'tree', ...from },
        fetch: async () => file,
      };
      files.push(await this.#read(chunk, source, within));
      others.push(this.#keptMode(chunk, 'file_mode', file));
    }
  }

  /** For any other state: each file or folder of the tree, and each key of the pillar, that its arguments name. */
  async #addNamed(chunk: Chunk, { others }: Inputs, template: Value): Promise<void> {
    for (const [argument, value] of chunk.args) {
      if (/^(contents|dataset)_pillar$/.test(argument)) others.push(await this.#lookUp(chunk, argument));
      if (typeof value === 'string' && !value.startsWith('salt://')) continue;
      for (const url of textsIn(value).filter((text) => text.startsWith('salt://'))) {
        const source = await this.#find(chunk, url);
        const isTemplate = /^(name|sources?|(grants|query)?_?file)$/.test(argument);
        const contents = source && isTemplate ? await this.#read(chunk, source, undefined, template) : undefined;
        others.push(contents?.made ?? (await source?.fetch())?.sha256() ?? (await this.#digestsUnder(chunk, url)));
      }
    }
  }

  async #digestsUnder(chunk: Chunk, url: string): Promise<Value> {
    const folder = await listFolder(this.#context, url, this.#saltenvOf(chunk));
    const digests: Mapping = new Map();
    for (const path of folder?.listing.files ?? [])
      digests.set(path, (await this.#context.files.find(folder?.saltenv as string, path))?.sha256() ?? null);
    return digests;
  }
}
