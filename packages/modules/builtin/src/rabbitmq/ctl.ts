import { parseJson } from '@saltern/codecs';
import {
  type Applied,
  type Context,
  complaintOf,
  defineFact,
  perform,
  type ReadContext,
  type Secret,
  type Step,
  type Steps,
  step,
} from '@saltern/kit';
import { toPlain, UserError } from '@saltern/values';
import { optionalText, type Reading, reading, Unreachable } from '../database-servers.ts';

export const runasArg = optionalText('The system user who runs the command.');

export interface Node {
  readonly user?: string;
}

/** Debian's rabbitmqctl, when root runs it, passes its arguments through a shell, which expands `$` and backticks in them. */
const GOES_THROUGH_SU = /^#!.*^\s*su rabbitmq /ms;

export function nodeOf({ host }: ReadContext, runas: string | undefined): Node {
  const isRoot = runas ? runas === 'root' : host.process.uid === 0;
  const path = isRoot ? host.commands.which('rabbitmqctl') : undefined;
  return {
    user: path && GOES_THROUGH_SU.test(host.files.read(path)?.toString() ?? '') ? 'rabbitmq' : runas || undefined,
  };
}

const FAILURE = 'RabbitMQ command failed';
/** The node is down, or its application is stopped. */
const isDown = (status: number, words: string): boolean => status === 69 || /requires the 'rabbit' app/.test(words);

/** In the C locale, Erlang reads arguments as Latin-1. The server must be able to read the list of plugins. */
const optionsOf = ({ user }: Node) => ({ user, env: { LC_ALL: 'C.UTF-8' }, umask: 0o022 });

/** What follows `--` is never an option. */
export const ctl = (command: string | readonly string[], ...operands: string[]): string[] => [
  'rabbitmqctl',
  ...[command].flat(),
  ...(operands.length > 0 ? ['--', ...operands] : []),
];

export const command = (node: Node, argv: readonly string[], stdin?: Secret): Step =>
  step.run(argv, { ...optionsOf(node), stdin, failure: FAILURE });

export async function tryQuery({ host }: ReadContext, node: Node, argv: readonly string[], stdin?: string) {
  if (!host.commands.which(argv[0] as string)) throw new Unreachable(`Command not found: ${argv[0]}`);
  const result = await host.commands.query(argv, { ...optionsOf(node), stdin });
  if (isDown(result.status, result.stderr)) throw new Unreachable(`${FAILURE}: ${complaintOf(result)}`);
  return result;
}

/** Each command starts Erlang, so the states of a run share the answers. */
export const answerTo = defineFact({
  identify: (key: { node: Node; argv: readonly string[] }) => JSON.stringify(key),
  async read(context, { node, argv }) {
    const result = await tryQuery(context, node, argv);
    if (result.status !== 0) throw new UserError(`${FAILURE}: ${complaintOf(result)}`);
    return result.stdout;
  },
});

export async function readJson<T>(
  context: ReadContext,
  node: Node,
  words: string[],
  ...operands: string[]
): Promise<T> {
  const output = await answerTo(context, { node, argv: ctl([...words, '--silent', '--formatter=json'], ...operands) });
  return toPlain(parseJson(output.trim() || '[]')) as T;
}

export async function look<Found>(
  context: ReadContext,
  { runas }: { readonly runas?: string },
  read: (node: Node) => Promise<Found | undefined>,
): Promise<Reading<Found> & { readonly node: Node }> {
  const node = nodeOf(context, runas);
  return { node, ...(await reading(() => read(node))) };
}

/** What the commands printed, less their prompt, under the word that Salt's function has for it. */
export const said = async (context: Context, word: string, steps: Steps) => ({
  [word]: (await perform(context, steps)).replace(/^Password: ?\n/m, '').trimEnd(),
});

/** For a state whose comment is what its command printed. */
export const outputAsComment = (
  _args: unknown,
  _context: unknown,
  _before: unknown,
  { output }: { output: string },
): Applied => ({
  comment: output.trimEnd(),
});
