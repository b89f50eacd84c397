import { spawnSync } from 'node:child_process';
import { pythonAt } from '@saltern/registry';
import type { Findings } from './findings.ts';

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

/** Has the Python that would run these files parse them, which finds Python 2 above all. */
export function checkPythonSyntax(
  sources: readonly { readonly file: string; readonly text: string }[],
  settings: { readonly python_executable: string; readonly borrow_from?: string },
  findings: Findings,
): void {
  const [first] = sources;
  if (!first) return;
  const python = settings.borrow_from === undefined ? settings.python_executable : pythonAt(settings.borrow_from);
  const input = JSON.stringify(sources.map(({ file, text }) => [file, text.replace(/^\ufeff/, '')]));
  const { status, stdout } = spawnSync(python, ['-I', '-B', '-c', PARSE_EACH], { input, timeout: TIMEOUT_MS });
  if (status !== 0) {
    const message = `'${python}' does not run on this machine, so the syntax of Python files is not checked`;
    findings.add('warning', { kind: 'python', place: { file: first.file }, subject: python, message });
    return;
  }
  for (const [file, line, message] of JSON.parse(String(stdout)) as [string, number, string][]) {
    const hint = /\/_?grains\//.test(file) ? "No state runs until it is mended or in 'disable_grains'." : undefined;
    findings.add('error', { kind: 'syntax', place: { file, line }, message, hint });
  }
}
