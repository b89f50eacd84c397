import { isAscii } from 'node:buffer';
import { dirname } from 'node:path';
import {
  absolutePath,
  arg,
  argsInOrder,
  asIfNew,
  attributeChanges,
  bindArguments,
  defineState,
  encode,
  encodingArgs,
  findOwner,
  folderModeFor,
  hasChanges,
  hidesDiff,
  type InspectContext,
  isDirectory,
  makedirsArg,
  modeArg,
  OBFUSCATED,
  ownerArgs,
  type Plan,
  PRIVATE_MODE,
  REDACTED,
  settled,
  unsealed,
} from '@saltern/kit';
import {
  decodeText,
  describeError,
  equals,
  isMapping,
  keyIn,
  lookup,
  type Mapping,
  mapping,
  merge,
  UserError,
  type Value,
} from '@saltern/values';
import type * as z from 'zod';
import { checkArgs, writingArgs } from '../managed/arguments.ts';
import { contentChange } from '../managed/compare.ts';
import { applyContentStep, type ContentStep } from '../managed/write.ts';
import { type Format, formatNamed, type OldFile } from './formats.ts';

const ABSENT = '<_null_>';
const SHAPES_CONTENT = /^(dataset(_pillar)?|serializer(_opts)?|formatter|encoding(_errors)?|merge_if_exists)$/;

const serializeArgs = argsInOrder(
  `name dataset dataset_pillar user group mode backup makedirs show_changes create merge_if_exists encoding
  encoding_errors serializer serializer_opts deserializer_opts check_cmd tmp_dir tmp_ext`,
  {
    name: arg.text.describe('The file, by its absolute path.'),
    dataset: arg.of('any value').optional().describe('The data.'),
    dataset_pillar: arg.text.optional().describe('The pillar key whose value is the data.'),
    serializer: arg.text
      .optional()
      .describe('`yaml` (the default), `json`, `toml`, `configparser`, `python`, `msgpack` or one of `_serializers/`.'),
    formatter: arg.text.optional().describe('An older name for `serializer`.'),
    serializer_opts: arg.list(arg.mapping).default([]).describe('Options for it, such as `indent` and `sort_keys`.'),
    deserializer_opts: arg.ignored([]),
    merge_if_exists: arg.flag
      .default(false)
      .describe('Merge the data into what the file holds. YAML with comments keeps them, and its layout.'),
    ...ownerArgs,
    mode: modeArg.optional().describe('The permissions in octal.'),
    makedirs: makedirsArg,
    create: arg.flag.default(true).describe('With False, a file that does not exist is left so.'),
    ...encodingArgs,
    ...writingArgs,
    ...checkArgs,
  },
);

type SerializeArgs = z.output<typeof serializeArgs>;

type Facts = Awaited<ReturnType<typeof inspect>>;

/** The values that differ, each as `{old, new}` under its keys. */
function differences(before: Mapping, after: Mapping): Mapping {
  const found: Mapping = new Map();
  for (const [key, wanted] of after) {
    const old = before.get(keyIn(before, key));
    if (old !== undefined && equals(old, wanted)) continue;
    const nested = isMapping(old) && isMapping(wanted);
    found.set(key, nested ? differences(old, wanted) : mapping({ old: old === undefined ? ABSENT : old, new: wanted }));
  }
  return found;
}

async function datasetOf({ dataset, dataset_pillar }: SerializeArgs, context: InspectContext): Promise<Value> {
  const given = dataset ?? undefined;
  if (dataset_pillar === undefined) {
    if (given === undefined) throw new UserError("Neither 'dataset' nor 'dataset_pillar' was defined");
    return given;
  }
  if (given !== undefined) throw new UserError("Only one of 'dataset' and 'dataset_pillar' is permitted");
  const value = lookup(await context.pillar(), dataset_pillar);
  if (value === undefined) throw new UserError(`Pillar ${dataset_pillar} does not exist`);
  if (value === null) throw new UserError(`Pillar ${dataset_pillar} has no value`);
  return unsealed(value, context);
}

function formatOf({ serializer, formatter }: SerializeArgs, context: InspectContext): Format {
  if (serializer && formatter) throw new UserError('Only one of serializer and formatter are allowed');
  return formatNamed(serializer ?? formatter ?? 'yaml', context);
}

function oldFileAt(path: string, { host }: InspectContext): OldFile {
  const bytes = host.files.read(path) ?? Buffer.alloc(0);
  return { path, bytes, text: () => decodeText(bytes, path) };
}

async function existingData(format: Format, file: OldFile, context: InspectContext): Promise<Value> {
  if (format.read === undefined) throw new UserError('merge_if_exists is not supported for this serializer');
  try {
    return await format.read(file);
  } catch (cause) {
    if (!(cause instanceof UserError)) throw cause;
    const reason = hidesDiff(context, file.path) ? `${file.path} is malformed` : describeError(cause);
    throw new UserError(`Failed to deserialize existing data: ${reason}`);
  }
}

async function contentOf(data: Value, format: Format, args: SerializeArgs, { log }: InspectContext, old?: OldFile) {
  const options = new Map(args.serializer_opts.flatMap((some) => [...some]));
  if (old && format.edit) {
    // The file was read as UTF-8, so only its ASCII is sure to mean the same in another encoding.
    if (!args.encoding || /^utf-?8/i.test(args.encoding) || isAscii(old.bytes)) {
      const text = await format.edit(old, data, options, log);
      return encode(args.encoding ? text.replace(/^\ufeff/, '') : text, args);
    }
    log.warn(`${old.path} is written afresh in ${args.encoding}, and any comments in it are lost.`);
  }
  const written = await format.write(data, options);
  return typeof written === 'string' ? encode(written.replace(/(?<!\n)$/, '\n'), args) : written;
}

/** What the state writes with these arguments. Nothing where that depends on what the file holds. */
export async function serializedBy(given: Mapping, context: InspectContext): Promise<Buffer | undefined> {
  const bearing = [...given].filter(([name]) => SHAPES_CONTENT.test(String(name)));
  const opened = (await unsealed(new Map([['name', ''], ...bearing]), context)) as Mapping;
  const args = bindArguments({ args: serializeArgs }, [], opened) as SerializeArgs;
  if (args.merge_if_exists) return undefined;
  return contentOf(await datasetOf(args, context), formatOf(args, context), args, context);
}

async function inspect(args: SerializeArgs, context: InspectContext) {
  const { files, accounts } = context.host;
  const path = absolutePath(args.name, context.host);
  const old = files.status(path);
  if (old?.kind === 'directory') throw new UserError(`Specified target ${path} is a directory`);
  const merged = args.merge_if_exists && old?.kind === 'file';
  const [owner, hasParent] = [findOwner(accounts, args), isDirectory(files, dirname(path))];
  const facts = { path, old, before: old ?? asIfNew(context.host), merged, owner, hasParent, change: undefined };
  if (old === undefined && !args.create) return facts;

  const format = formatOf(args, context);
  const dataset = await datasetOf(args, context);
  const oldFile = merged ? oldFileAt(path, context) : undefined;
  const existing = oldFile ? await existingData(format, oldFile, context) : null;
  const data = isMapping(existing) && isMapping(dataset) ? merge(existing, dataset, { strategy: 'recurse' }) : dataset;
  if (existing !== null && equals(existing, data)) return facts;
  const content = await contentOf(data, format, args, context, oldFile);
  const diff = await contentChange(context, { path, content, showsChanges: args.show_changes }, old);
  if (diff === undefined) return facts;
  const byKey = isMapping(existing) && isMapping(data) && args.show_changes && diff !== REDACTED && diff !== OBFUSCATED;
  const mode = args.mode ?? (old?.kind !== 'file' && context.state.holdsSecret() ? PRIVATE_MODE : undefined);
  return { ...facts, change: { content, mode, diff: byKey ? differences(existing, data) : diff } };
}

function plan(args: SerializeArgs, { path, old, before, owner, hasParent, merged, change }: Facts): Plan<ContentStep> {
  if (!old && !args.create) return settled(`File ${path} is not present and is not set for creation`);
  const attributes = { uid: owner.uid, gid: owner.gid, mode: change?.mode ?? args.mode };
  const changes = attributeChanges(before, owner, args.mode);
  if (change === undefined && !hasChanges(changes)) {
    const would = `The file ${path} is in the correct state`;
    return { steps: [], would, did: merged ? would : `File ${path} is in the correct state` };
  }
  const write = change && {
    path,
    content: change.content,
    attributes,
    parents: args.makedirs ? { ...attributes, mode: folderModeFor(args.mode) } : undefined,
    check: { commands: args.check_cmd, folder: args.tmp_dir, suffix: args.tmp_ext },
    backup: args.backup,
    merges: merged,
  };
  const step: ContentStep = change
    ? { write, changes: { diff: change.diff, ...changes }, preview: old ? undefined : { newfile: path } }
    : { action: { do: 'attributes', path, attributes }, changes };
  return {
    steps: [step],
    would: `Dataset will be serialized and stored into ${path}`,
    did: `File ${path} updated`,
    unmet: owner.missing ?? (hasParent || args.makedirs ? undefined : 'Parent directory not present'),
  };
}

const serialize = defineState({
  doc: `Ensures that a file holds some data as YAML, JSON, TOML or another format, alone or merged into what it has.

A \`dataset_pillar\` whose value is null is refused, and leaves the file as it is.`,
  args: serializeArgs,
  examples: [
    `/etc/docker/daemon.json:
  file.serialize:
    - serializer: json
    - merge_if_exists: True
    - dataset: {log-driver: journald}`,
  ],
  inspect,
  plan,
  apply: applyContentStep,
});

export const states = { serialize };
