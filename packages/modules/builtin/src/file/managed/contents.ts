import {
  asksForSignature,
  defineFact,
  encode,
  formatMode,
  type InspectContext,
  isSameFile,
  layOver,
  openSource,
  renderTemplate,
  renderUnlessBinary,
  type Source,
  unsealed,
  usesTemplate,
} from '@saltern/kit';
import type { RenderedText } from '@saltern/template';
import { isMapping, isTruthy, lookup, type Mapping, str, UserError, type Value } from '@saltern/values';
import { accumulatorVariable } from '../edit/accumulators.ts';
import type { ManagedArgs } from './arguments.ts';
import type { Content } from './compare.ts';

const INLINE = "'contents', 'contents_pillar', or 'contents_grains'";

export interface Wanted {
  readonly content: Content;
  readonly fromSource: boolean;
  /** For `mode: keep`. */
  readonly sourceMode?: number;
  readonly rendered?: RenderedText;
}

const inlineCount = ({ contents, contents_pillar, contents_grains }: ManagedArgs): number =>
  Number((contents ?? null) !== null) + Number(contents_pillar !== undefined) + Number(contents_grains !== undefined);

/** Whether the state says what the file holds. Throws if it says so twice. */
export function hasContents(args: ManagedArgs): boolean {
  const inline = inlineCount(args);
  if (inline > 0 && isTruthy(args.source)) throw new UserError(`'source' cannot be used in combination with ${INLINE}`);
  if (inline > 0 && args.mode === 'keep') {
    throw new UserError(`Mode preservation cannot be used in combination with ${INLINE}`);
  }
  if (inline > 1) throw new UserError("Only one of 'contents', 'contents_pillar', and 'contents_grains' is permitted");
  if (!isTruthy(args.source) && asksForSignature(args)) throw new UserError("Only a 'source' can have a signature");
  return inline > 0 || isTruthy(args.source);
}

async function inlineValue(args: ManagedArgs, context: InspectContext): Promise<Value> {
  const keys = args.contents_pillar ?? args.contents_grains;
  if (keys === undefined) return args.contents ?? null;
  const [kind, data] = args.contents_pillar ? ['Pillar', await context.pillar()] : ['Grain', await context.grains()];
  const values = keys.map((key) => {
    const value = lookup(data, key, args.contents_delimiter);
    if (value === undefined) throw new UserError(`${kind} ${key} does not exist`);
    if (value === null) throw new UserError(`${kind} ${key} has no value`);
    return value;
  });
  const value = values.length === 1 ? (values[0] as Value) : values.flat();
  // A template sees tokens. They are opened in what it renders to.
  return args.contents_pillar && !usesTemplate(args) ? unsealed(value, context) : value;
}

/** As in Salt, every line ends in LF, and an empty item of a list gives no line. */
function inlineText(value: Value, endsInNewline: boolean): string {
  const parts = Array.isArray(value) ? value : [value];
  if (parts.length === 0 || parts.some((part) => isMapping(part))) {
    throw new UserError(
      'Contents specified by contents/contents_pillar/contents_grains is not a string or list of strings, ' +
        'and is not binary data. SLS is likely malformed.',
    );
  }
  const lines = parts.map((part) => str(part).replace(/\r\n?/g, '\n'));
  const text = lines.map((line) => (line === '' || line.endsWith('\n') ? line : `${line}\n`)).join('');
  return endsInNewline ? text : text.replace(/(?<!\n)\n+$/, '');
}

function templateVariables(args: ManagedArgs, path: string, context: InspectContext): Mapping {
  const variables = new Map<Value, Value>()
    .set('name', path)
    .set('user', args.user ?? null)
    .set('group', args.group ?? null)
    .set('mode', typeof args.mode === 'number' ? formatMode(args.mode) : null)
    .set('attrs', args.attrs ?? null);
  const accumulator = accumulatorVariable(context, args.name);
  layOver(variables, args.variables);
  return accumulator ? variables.set('accumulator', accumulator) : variables;
}

async function inlineContent(args: ManagedArgs, path: string, context: InspectContext): Promise<Wanted> {
  const value = await inlineValue(args, context);
  if (!args.allow_empty && !isTruthy(value)) {
    const origin = args.contents_pillar ? 'contents_pillar' : args.contents_grains ? 'contents_grains' : undefined;
    throw new UserError(
      `${origin ? `${origin} ${args[origin]}` : "'contents'"} value would result in empty contents. ` +
        'Set allow_empty to True to allow the managed file to be empty.',
    );
  }
  if (value instanceof Uint8Array) return { content: Buffer.from(value), fromSource: false };
  const source = inlineText(value, args.contents_newline);
  const rendered = usesTemplate(args)
    ? await renderTemplate(context, { source }, args, templateVariables(args, path, context))
    : undefined;
  return { content: await encode(rendered?.text ?? source, args), fromSource: false, rendered };
}

/** A file of the tree that is not to be verified is often the source of many states in a row. */
const sourceInTree = defineFact({
  read: (context, saltenvAndUrl: string) => openSource(context, { source: saltenvAndUrl.split('\0')[1] ?? '' }, ''),
});

function sourceOf(args: ManagedArgs, path: string, context: InspectContext): Promise<Source> {
  const { source = null } = args;
  if (typeof source !== 'string' || !source.startsWith('salt://') || args.source_hash || asksForSignature(args))
    return openSource(context, { ...args, source }, path);
  return sourceInTree(context, `${context.saltenv}\0${source}`);
}

export async function wantedContent(args: ManagedArgs, path: string, context: InspectContext): Promise<Wanted> {
  if (!isTruthy(args.source)) return inlineContent(args, path, context);
  const templated = usesTemplate(args);
  const source = await sourceOf(args, path, context).catch((cause: unknown) => {
    // So far only a file of sums has been downloaded, for which Salt has these words.
    const isDownload = cause instanceof UserError && cause.message.startsWith('Failed to cache');
    throw isDownload ? new UserError(`Unable to manage file: ${cause.message}`, { cause }) : cause;
  });
  if (templated && source.location.kind === 'local' && isSameFile(context.host.files, source.location.path, path)) {
    throw new UserError('Unable to manage file: Source file cannot be the same as destination');
  }
  const keepsMode = args.mode === 'keep' && source.location.kind !== 'remote';
  const sourceMode = keepsMode ? (await source.fetch()).mode : undefined;
  const variables = templated ? templateVariables(args, path, context) : undefined;
  const rendered = variables && (await renderUnlessBinary(context, source, args, variables));
  const content = rendered ? await encode(rendered.text, args) : source;
  return { content, fromSource: true, sourceMode, rendered };
}

/** The arguments that the state does not know and that no template mentions. */
export const unusedArguments = (variables: Mapping, templates: readonly RenderedText[]): string[] =>
  [...variables.keys()].map(str).filter((name) => !templates.some((template) => template.mentions(name)));
