import { isUtf8 } from 'node:buffer';
import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import { arg, defineFunction, type FunctionDefinition, type ReadContext } from '@saltern/kit';
import { UserError, type Value } from '@saltern/values';
import * as z from 'zod';

const BASE64_LINE = /.{1,76}/g;

export const textOrBytes = z.union([z.instanceof(Uint8Array), arg.text], 'must be text').meta({ type: 'text' });

const instr = textOrBytes.describe('The text, which is read as UTF-8.');
const checksum = z
  .enum(['md5', 'sha256', 'sha512'], 'must be md5, sha256 or sha512')
  .default('md5')
  .describe('The digest.');
const signed = {
  string: textOrBytes.describe('The message.'),
  shared_secret: textOrBytes.describe('The key.'),
};

export const hexDigest = (algorithm: string, data: string | Uint8Array): string =>
  createHash(algorithm).update(data).digest('hex');

export const base64Of = (data: string | Uint8Array): string => Buffer.from(data).toString('base64');

const inLines = (base64: string): string => base64.replace(BASE64_LINE, '$&\n');

function decoded(base64: string | Uint8Array): Buffer {
  const digits = Buffer.from(base64).toString().replace(/\s/g, '');
  // Node would skip what is no base64, and so turn a damaged secret into another one.
  if (!/^[A-Za-z0-9+/]*={0,2}$/.test(digits) || digits.length % 4 !== 0) throw new UserError('The text is not base64');
  return Buffer.from(digits, 'base64');
}

function isSame(left: string, right: string): boolean {
  const [ours, theirs] = [Buffer.from(left), Buffer.from(right)];
  return ours.length === theirs.length && timingSafeEqual(ours, theirs);
}

const hmacOf = (algorithm: string, { string, shared_secret }: z.output<z.ZodObject<typeof signed>>): Buffer =>
  createHmac(algorithm, shared_secret).update(string).digest();

function requireFile(path: string, { host }: ReadContext): string {
  if (host.files.status(path)?.kind !== 'file') throw new UserError(`File path '${path}' not found.`);
  return path;
}

const ofText = (doc: string, convert: (data: string | Uint8Array) => Value) =>
  defineFunction({ doc, args: z.object({ instr }), run: (args) => convert(args.instr) });

const digestBy = (algorithm: string): FunctionDefinition =>
  ofText(`The ${algorithm.toUpperCase()} digest of a text, in hex.`, (data) => hexDigest(algorithm, data));

const decode = ofText('Decodes base64 to text, or to bytes if it is no UTF-8.', (data) => {
  const bytes = decoded(data);
  return isUtf8(bytes) ? bytes.toString() : bytes;
});

export const functions = {
  digest: defineFunction({
    doc: 'The digest of a text, in hex.',
    examples: ["salt '*' hashutil.digest 'some text' checksum=sha256"],
    args: z.object({ instr, checksum }),
    run: (args) => hexDigest(args.checksum, args.instr),
  }),
  digest_file: defineFunction({
    doc: 'The digest of a file, in hex.',
    examples: ["salt '*' hashutil.digest_file /etc/hosts checksum=sha256"],
    args: z.object({ infile: arg.text.describe('The file.'), checksum }),
    run: (args, context) => context.host.files.digest(requireFile(args.infile, context), args.checksum),
  }),
  md5_digest: digestBy('md5'),
  sha256_digest: digestBy('sha256'),
  sha512_digest: digestBy('sha512'),
  base64_b64encode: {
    ...ofText('A text in base64, on one line.', base64Of),
    examples: ["salt '*' hashutil.base64_b64encode 'some text'"],
  },
  base64_encodestring: ofText('A text in base64, in lines of 76 characters.', (data) => inLines(base64Of(data))),
  base64_b64decode: decode,
  base64_decodestring: decode,
  base64_encodefile: defineFunction({
    doc: 'A file in base64, in lines of 76 characters.',
    examples: ["salt '*' hashutil.base64_encodefile /etc/hostname"],
    args: z.object({ fname: arg.text.describe('The file.') }),
    run: ({ fname }, context) => inLines(base64Of(context.host.files.read(requireFile(fname, context)) ?? '')),
  }),
  base64_decodefile: defineFunction({
    doc: 'Decodes base64 into a file.',
    args: z.object({ instr, outfile: arg.text.describe('The file to write.') }),
    run(args, { host }) {
      host.files.write(args.outfile, decoded(args.instr));
      return true;
    },
  }),
  hmac_compute: defineFunction({
    doc: 'The HMAC-SHA256 of a message, in hex.',
    args: z.object(signed),
    run: (args) => hmacOf('sha256', args).toString('hex'),
  }),
  hmac_signature: defineFunction({
    doc: 'Whether a signature is the HMAC-SHA256 of a message.',
    args: z.object({ ...signed, challenge_hmac: arg.text.describe('The signature, in base64.') }),
    run: (args) => isSame(hmacOf('sha256', args).toString('base64'), args.challenge_hmac),
  }),
  github_signature: defineFunction({
    doc: "Whether a signature in the form of GitHub's webhooks fits a message.",
    args: z.object({
      ...signed,
      challenge_hmac: arg.text.describe('`sha1=` or `sha256=`, then the signature in hex.'),
    }),
    run(args) {
      const [, algorithm, signature = ''] = /^(sha1|sha256|sha512)=(.*)$/s.exec(args.challenge_hmac) ?? [];
      return algorithm !== undefined && isSame(hmacOf(algorithm, args).toString('hex'), signature);
    },
  }),
};
