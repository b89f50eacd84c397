import { arg, defineFunction } from '@saltern/kit';
import { decodeText, type LooseRecord, mapping, str, UserError } from '@saltern/values';
import * as z from 'zod';
import { formatNamed } from '../file/serialize/formats.ts';

const serializer = arg.text.describe('`yaml`, `json`, `python`, `toml`, `configparser` or `msgpack`.');

/** Where these defaults differ from those of `file.serialize`. */
const DEFAULT_OPTIONS = new Map<string, LooseRecord>([
  ['yaml', { default_flow_style: null }],
  ['json', { indent: null, sort_keys: false, separators: [', ', ': '] }],
]);

export const serialize = defineFunction({
  doc: 'A value as text in some format.',
  examples: ["salt web1 slsutil.serialize json '{port: 80}' indent=2"],
  args: z.object({
    serializer,
    obj: arg.of('any value').describe('The value.'),
    mod_kwargs: arg.mapping.describe("The format's options, such as `indent` or `default_flow_style`."),
  }),
  keywords: 'mod_kwargs',
  async run({ serializer: name, obj, mod_kwargs }, context) {
    const options = mapping(DEFAULT_OPTIONS.get(name));
    if (name === 'json' && (mod_kwargs.get('indent') ?? null) !== null) options.delete('separators');
    const written = await formatNamed(name, context).write(obj, new Map([...options, ...mod_kwargs]));
    return ['yaml', 'configparser'].includes(name) && typeof written === 'string'
      ? written.replace(/\n$/, '')
      : written;
  },
});

export const deserialize = defineFunction({
  doc: 'The value that a text in some format holds. YAML is read by the standard here: `0644` is 420, and the last of two equal keys wins.',
  examples: ["salt web1 slsutil.deserialize yaml 'port: 80'"],
  args: z.object({ serializer, stream_or_string: arg.of('text', 'bytes').describe('The text, or bytes.') }),
  async run({ serializer: name, stream_or_string: input }, context) {
    const { read } = formatNamed(name, context);
    if (!read) throw new UserError(`The ${name} serializer cannot deserialize`);
    const bytes = Buffer.from(input instanceof Uint8Array ? input : str(input));
    return read({ path: 'stream_or_string', bytes, text: () => decodeText(bytes, 'stream_or_string') });
  },
});
