import { arg, type CommandReader, defineFact, operand, type Step, step } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';

export const nameArgs = z.object({ name: arg.text.describe('The name of the group, such as `editor`.') });
export const choiceArgs = nameArgs.extend({ path: arg.text.describe('The program that stands for the name.') });
export const installArgs = z.object({
  ...nameArgs.shape,
  link: arg.text.describe('The symbolic link through which it is called, such as /usr/bin/editor.'),
  path: choiceArgs.shape.path,
  priority: arg.integer.describe('In automatic mode, the program with the highest one is chosen.'),
});

/** Such as a program's manual page. */
interface Follower {
  readonly name: string;
  /** Only Debian's tool prints it. */
  readonly link?: string;
  readonly path: string;
}

/** A name, and the programs that may stand for it. */
interface AlternativeGroup {
  readonly auto: boolean;
  readonly current?: string;
  /** Only Debian's tool prints it. */
  readonly link?: string;
  readonly priorities: ReadonlyMap<string, number>;
  /** For each program, the links that change along with it. */
  readonly followers: ReadonlyMap<string, readonly Follower[]>;
}

export function toolOf(commands: CommandReader): string {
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

/** A group, if there is one, and the tool that changes it. */
export const groupNamed = defineFact({
  async read({ host }, name: string) {
    const display = await displayGroup(host.commands, name);
    return { tool: toolOf(host.commands), group: display === undefined ? undefined : parseGroup(display) };
  },
});

export const change = (tool: string, verb: string, ...operands: string[]): Step =>
  step.run([tool, `--${verb}`, ...operands.map(operand)]);

export function register(
  tool: string,
  { link, name, path, priority }: z.output<typeof installArgs>,
  followers: readonly Follower[] = [],
): Step {
  const slaves = followers.flatMap((one) => (one.link ? ['--slave', one.link, one.name, one.path] : []));
  return step.run([tool, '--install', ...[link, name, path].map(operand), String(priority), ...slaves]);
}
