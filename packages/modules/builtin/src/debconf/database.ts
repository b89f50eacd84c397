import { type CommandReader, linesOf, queryOrFail, type Step, secret, step } from '@saltern/kit';
import { UserError } from '@saltern/values';

export interface Answer {
  readonly owner: string;
  readonly question: string;
  readonly type: string;
  readonly value: string;
}

/** Reads the format of debconf-set-selections(1): four fields, of which the last may be empty or hold spaces. */
export function parseAnswers(text: string): Answer[] {
  const lines = linesOf(text.replace(/\r$/gm, '').replaceAll('\\\n', '')).filter((line) => !/^\s*#/.test(line));
  return lines.map((line, index) => {
    const [, owner, question = '', type = '', value = ''] = /^\s*(\S+)\s+(\S+)\s+(\S+)(?:\s(.*))?$/.exec(line) ?? [];
    if (owner === undefined)
      throw new UserError(`Answer ${index + 1} does not have the form "owner question type value"`);
    return { owner, question, type, value };
  });
}

function lineOf({ owner, question, type, value }: Answer): string {
  const spaced = [owner, question, type].find((field) => !/^[^\s#]\S*$/.test(field));
  if (spaced !== undefined) throw new UserError(`'${spaced}' must be one word to be stored in debconf`);
  if (/[\r\n]|\\$/.test(value))
    throw new UserError(`The answer to '${question}' must be one line, with no backslash at its end`);
  return `${owner} ${question} ${type} ${value}\n`;
}

/** On standard input, since an answer may be a password. */
export function storing(answers: readonly Answer[]): Step[] {
  const stdin = answers.map(lineOf).join('');
  const check = step.verify(async ({ host }) => {
    const { status, stderr } = await host.commands.query(['debconf-set-selections', '--checkonly'], { stdin });
    // It only warns of a line that it cannot use, and then skips it.
    const objects = status !== 0 || /unknown type|parse error/i.test(stderr);
    return objects && `debconf refuses the answers: ${stderr.trim()}`;
  });
  return [check, step.run(['debconf-set-selections'], { stdin: secret(stdin) })];
}

/** The values of those of the questions that debconf knows, passwords included. It needs no debconf-utils. */
export async function storedValues(
  commands: CommandReader,
  answers: readonly Answer[],
  request = (question: string): string => `GET ${question}`,
): Promise<Map<string, string>> {
  answers.forEach(lineOf);
  const stdin = answers.map(({ question }) => `${request(question)}\n`).join('');
  // Its status is that of the last request, which for an unknown question is 10.
  const replies = (await queryOrFail(commands, ['debconf-communicate'], { stdin, allow: [10] })).split('\n');
  const known = answers.map(({ question }, index) => [question, /^0(?: (.*))?$/.exec(replies[index] ?? '')] as const);
  return new Map(known.flatMap(([question, reply]) => (reply ? [[question, reply[1] ?? '']] : [])));
}

export async function allAnswers(commands: CommandReader): Promise<Answer[]> {
  if (!commands.which('debconf-get-selections')) throw new UserError('Listing answers needs the package debconf-utils');
  const lines = linesOf((await queryOrFail(commands, ['debconf-get-selections'])).replace(/^#.*/gm, ''));
  return lines.map((line) => {
    const [owner = '', question = '', type = '', ...value] = line.split('\t');
    return { owner, question, type, value: value.join('\t') };
  });
}
