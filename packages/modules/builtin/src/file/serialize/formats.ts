import { editYaml, pack, parseJson, parseYaml, toJson, toYaml, unpack, type YamlOptions } from '@saltern/codecs';
import { arg, bindArguments, type Context, type ReadContext } from '@saltern/kit';
import { adapted, Registry, type SerializerDefinition, tableSource } from '@saltern/registry';
import { type Mapping, prettyPrint, str, toValue, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { parseConfigParser, toConfigParser } from './config-parser.ts';

export interface OldFile {
  readonly path: string;
  readonly bytes: Buffer;
  text(): string;
}

export interface Format {
  write(value: Value, options: Mapping): string | Buffer | Promise<string | Buffer>;
  /** Absent for a format that cannot be merged into. */
  read?(file: OldFile): Value | Promise<Value>;
  /** In place of `write`, for a merge that keeps the file's comments and layout. */
  edit?(file: OldFile, value: Value, options: Mapping, log: ReadContext['log']): Promise<string>;
}

/** Checks `serializer_opts`, so that one which we do not act on is refused by name. */
function optionsOf<Shape extends z.ZodRawShape>(shape: Shape, given: Mapping): z.output<z.ZodObject<Shape>> {
  return bindArguments({ args: z.object(shape) }, [], given) as z.output<z.ZodObject<Shape>>;
}

const withoutOptions =
  (write: (value: Value) => string | Buffer): Format['write'] =>
  (value, options) => {
    optionsOf({}, options);
    return write(value);
  };

function yamlOptionsOf(given: Mapping): YamlOptions {
  const options = optionsOf(
    {
      default_flow_style: arg.flag.nullable().default(false),
      default_style: z.enum(['"', "'", '|']).optional(),
      sort_keys: arg.flag.optional(),
      indent: arg.integer.optional(),
      width: arg.number.optional(),
      allow_unicode: arg.flag.optional(),
      explicit_start: arg.flag.optional(),
      // Salt drops the mark that ends a document, even one that was asked for.
      explicit_end: arg.flag.optional(),
    },
    given,
  );
  return {
    flow: options.default_flow_style ?? 'leaves',
    style: options.default_style,
    sortKeys: options.sort_keys,
    indent: options.indent,
    width: options.width,
    allowUnicode: options.allow_unicode,
    explicitStart: options.explicit_start,
  };
}

const yaml: Format = {
  write: (value, given) => toYaml(value, yamlOptionsOf(given)),
  edit: (file, value, given, log) => editYaml({ ...file, octal: true }, value, log, yamlOptionsOf(given)),
  read: (file) => parseYaml(file.text(), { file: file.path, duplicateKeys: 'last', octal: true }),
};

const json: Format = {
  write(value, given) {
    const { indent, sort_keys, ensure_ascii, separators } = optionsOf(
      {
        indent: z.union([arg.integer, z.string()]).nullable().default(2),
        sort_keys: arg.flag.default(true),
        ensure_ascii: arg.flag.default(false),
        separators: z.tuple([z.string(), z.string()]).default([',', ': ']),
      },
      given,
    );
    return toJson(value, { indent: indent ?? undefined, sortKeys: sort_keys, ensureAscii: ensure_ascii, separators });
  },
  read: (file) => (file.text().trim() === '' ? null : parseJson(file.text(), { file: file.path })),
};

const python: Format = {
  write: (value, given) => prettyPrint(value, optionsOf({ indent: arg.integer.optional() }, given).indent),
};

const msgpack: Format = { write: withoutOptions(pack), read: ({ bytes }) => unpack(bytes) };

const configparser: Format = {
  write: withoutOptions((value) => `${toConfigParser(value)}\n`),
  read: (file) => parseConfigParser(file.text(), file.path),
};

const toml: Format = {
  write: async (...given) => withoutOptions((await import('./toml.ts')).toToml)(...given),
  read: async (file) => (await import('./toml.ts')).parseToml(file.text(), file.path),
};

const OURS = tableSource(new Map(Object.entries({ yaml, json, python, msgpack, configparser, toml })));

function formatOf({ serialize, deserialize }: SerializerDefinition<Context>, name: string, context: Context): Format {
  return {
    async write(value, options) {
      const written = await serialize(value, options, context);
      if (written instanceof Uint8Array) return Buffer.from(written);
      if (typeof written !== 'string') throw new UserError(`The ${name} serializer must return text or bytes`);
      return written;
    },
    read: deserialize && (async (file) => toValue(await deserialize(file.text(), new Map(), context))),
  };
}

export function formatNamed(name: Value, reading: ReadContext): Format {
  // A serializer of the tree's is a user's code, which gets the whole context that a state's is a view of.
  const context = reading as Context;
  const own = context.catalog.own?.<SerializerDefinition<Context>>('serializers');
  const tree = adapted(own, (definition, found) => formatOf(definition, found, context));
  const formats = new Registry('serializers', { tree, ours: OURS }, context.settings);
  const key = str(name).toLowerCase();
  const format = formats.find(key);
  if (format) return format;
  throw new UserError(
    `The ${str(name)} serializer could not be found. It either does not exist or its prerequisites are not installed.`,
    { hint: formats.whyMissing(key) },
  );
}
