import type { Hover } from 'vscode-languageserver/node';
import { argumentsOf, type Described, filtersOf, memberNamed, membersOf } from './members.ts';
import type { Question } from './question.ts';

async function describedBy({ subject, home }: Question): Promise<Described | undefined> {
  const { text } = subject.word;
  const named = (all: readonly Described[], wanted = text) => all.find(({ name }) => name === wanted);
  switch (subject.kind) {
    case 'state': {
      if (subject.module !== undefined) return memberNamed('states', `${subject.module}.${text}`, home);
      if (text.includes('.')) return memberNamed('states', text, home);
      const names = (await membersOf('states', text, home)).map(({ name }) => `\`${name.slice(text.length + 1)}\``);
      return names.length > 0 ? { name: text, markdown: `The states of **${text}**: ${names.join(', ')}.` } : undefined;
    }
    case 'function':
      return memberNamed('functions', text, home);
    case 'argument':
      return named(await argumentsOf('states', subject.state, home));
    case 'keyword':
      return subject.isKey ? named(await argumentsOf('functions', subject.fun, home)) : undefined;
    case 'filter':
    case 'test':
      return named(filtersOf(subject.kind));
    default:
      return undefined;
  }
}

export async function hoverAt(question: Question): Promise<Hover | null> {
  const { document, subject, isInTag } = question;
  const value = isInTag ? undefined : (await describedBy(question))?.markdown;
  const range = { start: document.positionAt(subject.word.start), end: document.positionAt(subject.word.end) };
  return value === undefined ? null : { contents: { kind: 'markdown', value }, range };
}
