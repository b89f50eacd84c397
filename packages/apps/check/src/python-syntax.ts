import { execFile } from 'node:child_process';
import { pythonAt } from '@saltern/registry';
import type { Observation, Severity } from './findings.ts';

const TIMEOUT_MS = 60_000;

const PARSE_EACH = `
import ast, json, sys
faults = []
for file, text in json.loads(sys.stdin.buffer.read().decode()):
    try:
        ast.parse(text)
    except Exception as error:
        faults.append([file, getattr(error, "lineno", None) or 1, str(getattr(error, "msg", error))])
json.dump(faults, sys.stdout)
`;

/** Nothing if it fails. */
const outputOf = (python: string, input: string): Promise<string | undefined> =>
  new Promise((done) => {
    const options = { timeout: TIMEOUT_MS, maxBuffer: Infinity };
    const child = execFile(python, ['-I', '-B', '-c', PARSE_EACH], options, (error, out) =>
      done(error ? undefined : out),
    );
    child.stdin?.on('error', () => {}).end(input);
  });

/** Has the Python that would run these files parse them, which finds Python 2 above all. */
export async function pythonSyntaxFaults(
  sources: readonly { readonly file: string; readonly text: string }[],
  settings: { readonly python_executable: string; readonly borrow_from?: string },
): Promise<[Severity, Observation][]> {
  const [first] = sources;
  if (!first) return [];
  const python = settings.borrow_from === undefined ? settings.python_executable : pythonAt(settings.borrow_from);
  const input = JSON.stringify(sources.map(({ file, text }) => [file, text.replace(/^\ufeff/, '')]));
  const output = await outputOf(python, input).catch(() => undefined);
  if (output === undefined) {
    const message = `'${python}' does not run on this machine, so the syntax of Python files is not checked`;
    return [['warning', { kind: 'python', place: { file: first.file }, subject: python, message }]];
  }
  return (JSON.parse(output) as [string, number, string][]).map(([file, line, message]) => {
    const hint = /\/_?grains\//.test(file) ? "No state runs until it is mended or in 'disable_grains'." : undefined;
    return ['error', { kind: 'syntax', place: { file, line }, message, hint }];
  });
}
