import { type CiReport, type Outcome, printable } from './outcome.ts';
import { pathInRepository } from './repository.ts';

const reference = (character: string): string => `&#${character.charCodeAt(0)};`;

const asText = (text: string): string => printable(text).replace(/[&<>]/g, reference);

/** A parser would turn a line feed or a tab in an attribute into a space. */
const attributes = (values: Readonly<Record<string, string | number | undefined>>): string =>
  Object.entries(values)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => ` ${name}="${asText(String(value)).replace(/["\n\t]/g, reference)}"`)
    .join('');

const secondsOf = (outcomes: readonly Outcome[]): string =>
  (outcomes.reduce((sum, { durationMs = 0 }) => sum + durationMs, 0) / 1000).toFixed(3);

/** GitLab keeps only one of the cases that share a class and a name. */
function namer(): (classname: string, name: string) => string {
  const uses = new Map<string, number>();
  return function unique(classname, name): string {
    const key = `${printable(classname)}\0${printable(name)}`;
    const count = (uses.get(key) ?? 0) + 1;
    uses.set(key, count);
    return count === 1 ? name : unique(classname, `${name} (${count})`);
  };
}

function testCase(outcome: Outcome, file: string, name: string): string {
  const { status, rule, line, message = '' } = outcome;
  const start = `    <testcase${attributes({ classname: file, name, file, line, time: secondsOf([outcome]) })}`;
  if (status === 'passed' && message === '') return `${start}/>`;
  // GitLab shows an element's text, and neither its `message` nor the case's line.
  const text = asText(`${file}${line ? `:${line}` : ''}: ${message}`);
  const summary = message.split('\n', 1)[0];
  const element = {
    passed: `<system-out>${text}</system-out>`,
    failed: `<failure${attributes({ type: rule, message: summary })}>${text}</failure>`,
    skipped: `<skipped${attributes({ message: summary })}>${text}</skipped>`,
  }[status];
  return `${start}>\n      ${element}\n    </testcase>`;
}

export function reportAsJunit({ tool, outcomes }: CiReport, repository: string): string {
  const count = (status: Outcome['status']): number => outcomes.filter((own) => own.status === status).length;
  const totals = { name: tool, tests: outcomes.length, failures: count('failed'), errors: 0 };
  const time = secondsOf(outcomes);
  const uniqueName = namer();
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites${attributes({ ...totals, time })}>`,
    `  <testsuite${attributes({ ...totals, skipped: count('skipped'), time })}>`,
    ...outcomes.map((outcome) => {
      const file = pathInRepository(outcome.file, repository);
      return testCase(outcome, file, uniqueName(file, outcome.name));
    }),
    '  </testsuite>',
    '</testsuites>\n',
  ].join('\n');
}
