import type { CommandReader, CommandRunner } from '@saltern/kit';
import { operand, runOrFail } from '@saltern/kit';
import { UserError } from '@saltern/values';

/** Such as a program's manual page. */
export interface Follower {
  readonly name: string;
  /** Only Debian's tool prints it. */
  readonly link?: string;
  readonly path: string;
}

/** A name, and the programs that may stand for it. */
export interface AlternativeGroup {
  readonly auto: boolean;
  readonly current?: string;
  /** Only Debian's tool prints it. */
  readonly link?: string;
  readonly priorities: ReadonlyMap<string, number>;
  /** For each program, the links that change along with it. */
  readonly followers: ReadonlyMap<string, readonly Follower[]>;
}

function toolOf(commands: CommandReader): string {
  const tool = ['update-alternatives', 'alternatives'].find((name) => commands.which(name));
  if (tool === undefined) throw new UserError("Neither 'update-alternatives' nor 'alternatives' is installed");
  return tool;
}

/** `undefined` when there is no such group. */
export async function displayGroup(commands: CommandReader, name: string): Promise<string | undefined> {
  const { status, stdout } = await commands.query([toolOf(commands), '--display', operand(name)]);
  return status === 0 ? stdout.trimEnd() : undefined;
}

/** Reads `--display`, the one listing that Debian's and Red Hat's tools share. */
export function parseGroup(display: string): AlternativeGroup {
  const choices = [...display.matchAll(/^(\/.*) - (?:family \S+ )?priority (-?\d+)$((?:\n .*)*)/gm)];
  const links = new Map(Array.from(display.matchAll(/^ +slave (\S+) is (.*)$/gm), ([, name, link]) => [name, link]));
  const followersIn = (lines = ''): Follower[] =>
    Array.from(lines.matchAll(/^ +(?:slave|follower) (\S+): (\/.*)$/gm), ([, name = '', path = '']) => ({
      name,
      link: links.get(name),
      path,
    }));
  return {
    auto: /^.* - (auto mode|status is auto)/.test(display),
    current: /^\s*link currently points to (.+)$/m.exec(display)?.[1],
    link: /^\s*link \S+ is (\/.*)$/m.exec(display)?.[1],
    priorities: new Map(Array.from(choices, ([, path, priority]) => [path as string, Number(priority)])),
    followers: new Map(choices.map(([, path, , lines]) => [path as string, followersIn(lines)])),
  };
}

export async function readGroup(commands: CommandReader, name: string): Promise<AlternativeGroup | undefined> {
  const display = await displayGroup(commands, name);
  return display === undefined ? undefined : parseGroup(display);
}

/** Gives what the tool printed. */
export async function changeGroup(
  commands: CommandRunner,
  verb: string,
  operands: string[],
  priority?: number,
  followers: readonly Follower[] = [],
): Promise<string> {
  const words = [...operands.map(operand), ...(priority === undefined ? [] : [String(priority)])];
  words.push(...followers.flatMap(({ link, name, path }) => (link ? ['--slave', link, name, path] : [])));
  return (await runOrFail(commands, [toolOf(commands), `--${verb}`, ...words])).trimEnd();
}
