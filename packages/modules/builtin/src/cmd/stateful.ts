import { parseJson } from '@saltern/codecs';
import type { Applied } from '@saltern/kit';
import { splitShellWords } from '@saltern/text';
import { isMapping, type Mapping, mapping, str, unlessUserError } from '@saltern/values';
import type { Execution } from './execute.ts';

const UNREADABLE = 'Failed parsing script output! Stdout must be JSON or a line of name=value pairs.';

function parsePairs(line: string): Mapping | undefined {
  const words = unlessUserError(() => splitShellWords(line));
  if (!words?.every((word) => word.includes('='))) return undefined;
  return new Map(words.map((word) => [word.slice(0, word.indexOf('=')), word.slice(word.indexOf('=') + 1)]));
}

const lastLineStart = (stdout: string): number => stdout.trimEnd().lastIndexOf('\n') + 1;

/** What a stateful command says of itself, in JSON or in a last line of `name=value` words. */
export function readReport(stdout: string, shown: Execution): Applied {
  const failed = Boolean(shown.retcode);
  const unreadable = (comment: string): Applied => ({ failed: true, comment, changes: shown });
  if (stdout === '') return { failed, comment: shown.stderr, changes: {} };
  const json = unlessUserError(() => parseJson(stdout));
  const report = json === undefined ? parsePairs(stdout.slice(lastLineStart(stdout))) : json;
  if (report === undefined) return unreadable(UNREADABLE);
  if (!isMapping(report)) return unreadable('script JSON output must be a JSON object (e.g., {})!');
  const changed = str(report.get('changed') ?? 'no');
  if (!/^(true|yes|1|false|no|0)$/i.test(changed)) return unreadable(`Failed parsing boolean value: ${changed}`);
  const comment = str(report.get('comment') ?? '');
  if (/^(false|no|0)$/i.test(changed)) return { failed, comment, changes: {} };
  report.delete('comment');
  const before = json === undefined ? shown.stdout.slice(0, Math.max(lastLineStart(shown.stdout) - 1, 0)) : '';
  return { failed, comment, changes: new Map([...mapping({ ...shown, stdout: before }), ...report]) };
}
