import { parseJson, parseYaml } from '@saltern/codecs';
import { overseerOf, trusted } from '@saltern/template';
import { type Mapping, UserError, type Value } from '@saltern/values';
import type { Compile } from '../input.ts';
import { SourceOptions } from './options.ts';

/** What means the same to a shell inside and outside quotes, and is neither an option nor a way up a path. */
const INERT_ID = /^[\p{L}\p{N}_][\p{L}\p{N}_.@:+,=-]*$/u;

function commandLine(options: Value, id: string): string {
  const [first = null] = [options].flat();
  const command = typeof first === 'string' ? first : new SourceOptions(options, ['command']).text('command');
  if (!command) throw new UserError('it needs a command');
  if (command.includes('%s') && !INERT_ID.test(id)) {
    throw new UserError("the minion's id has characters that a shell would act on, and cannot take the place of %s");
  }
  return command.split('%s').join(id);
}

const commandPillar =
  (format: string, parse: (text: string) => Value) =>
  async (compile: Compile, options: Value): Promise<Mapping> => {
    const command = commandLine(options, compile.id);
    overseerOf(compile)?.beforeConfiguredCommand(`ext_pillar.cmd_${format.toLowerCase()}`);
    // The command and its output may hold secrets, so they go to the log and not to the minion.
    const fail = (cause: string, details: string): UserError => {
      compile.log.error(`ext_pillar command '${command}': ${cause}: ${details.trim()}`);
      return new UserError(cause);
    };
    const timeoutMs = compile.settings.ext_pillar_timeout * 1000;
    const { status, stdout, stderr, truncated } = await compile.runCommand(['/bin/sh', '-c', command], timeoutMs);
    if (status !== 0) throw fail(`the command exited with status ${status}`, stderr);
    if (truncated) throw fail("the command's output is too long", stderr);
    // A pipeline whose first command fails does just that, with status 0.
    if (stdout.trim() === '') throw fail('the command printed nothing; for no data it must print {}', stderr);
    let data: Value;
    try {
      data = parse(trusted(stdout, compile));
    } catch (error) {
      throw error instanceof UserError ? fail(`the command's output is not ${format}`, error.message) : error;
    }
    if (data instanceof Map) return data;
    throw new UserError("the command's output is not a mapping");
  };

export const jsonCommandPillar = commandPillar('JSON', parseJson);
export const yamlCommandPillar = commandPillar('YAML', parseYaml);
