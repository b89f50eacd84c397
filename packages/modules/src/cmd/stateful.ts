import {
  isMapping,
  type Mapping,
  mapping,
  parseJson,
  splitShellWords,
  str,
  unlessUserError,
  type Value,
} from '@saltern/data';
import type { Applied } from '@saltern/engine';
import type { Execution } from './execute.ts';

const UNREADABLE = 'Failed parsing script output! Stdout must be JSON or a line of name=value pairs.';

function parsePairs(line: string): Mapping | undefined {
  const words = unlessUserError(() => splitShellWords(line));
  if (!words?.every((word) => word.includes('='))) return undefined;
  return new Map(words.map((word) => [word.slice(0, word.indexOf('=')), word.slice(word.indexOf('=') + 1)]));
}

/** The report, and the output that came before it. */
function splitReport(stdout: string): [Value | undefined, string] {
  const json = unlessUserError(() => parseJson(stdout));
  if (json !== undefined) return [json, ''];
  const lastBreak = stdout.trimEnd().lastIndexOf('\n');
  return [parsePairs(stdout.slice(lastBreak + 1)), stdout.slice(0, Math.max(lastBreak, 0))];
}

/** What a stateful command says of itself, in JSON or in a last line of `name=value` words. */
export function readReport(execution: Execution, hideOutput: boolean): Applied {
  const failed = Boolean(execution.retcode);
  const shown = hideOutput ? { ...execution, stdout: '', stderr: '' } : execution;
  const unreadable = (comment: string): Applied => ({ failed: true, comment, changes: shown });
  if (execution.stdout === '') return { failed, comment: shown.stderr, changes: {} };
  const [report, stdout] = splitReport(execution.stdout);
  if (report === undefined) return unreadable(UNREADABLE);
  if (!isMapping(report)) return unreadable('script JSON output must be a JSON object (e.g., {})!');
  const changed = str(report.get('changed') ?? 'no');
  if (!/^(true|yes|1|false|no|0)$/i.test(changed)) return unreadable(`Failed parsing boolean value: ${changed}`);
  const comment = str(report.get('comment') ?? '');
  if (/^(false|no|0)$/i.test(changed)) return { failed, comment, changes: {} };
  report.delete('comment');
  return { failed, comment, changes: new Map([...mapping({ ...shown, stdout: hideOutput ? '' : stdout }), ...report]) };
}
