import type { Finding } from '@saltern/check';
import { type Diagnostic, DiagnosticSeverity, type PublishDiagnosticsParams, Range } from 'vscode-languageserver/node';
import type { Documents } from './documents.ts';

const SEVERITIES: Partial<Record<Finding['severity'], DiagnosticSeverity>> = {
  error: DiagnosticSeverity.Error,
  warning: DiagnosticSeverity.Warning,
  borrowed: DiagnosticSeverity.Information,
};

/** What a finding may be about, the likeliest first. */
function wordsOf({ kind, subject = '', message }: Finding): string[] {
  const quoted = Array.from(message.matchAll(/["']([^"'\s]+)["']/g), ([, word = '']) => word);
  const parts = [subject, subject.replace(/^\w+: /, ''), subject.split(/[.:]/).at(-1) ?? ''];
  if (kind === 'argument') return [...quoted, ...parts];
  return kind === 'syntax' ? [] : kind === 'source' || kind === 'requisite' ? parts.slice(0, 2) : parts;
}

/** A finding has only a line. Its range is the word that it names, or else what the line holds. */
function rangeOf(finding: Finding, lines: readonly string[]): Range {
  const line = Math.min(Math.max(finding.line ?? 1, 1), lines.length) - 1;
  const text = lines[line] ?? '';
  for (const word of wordsOf(finding).filter(Boolean)) {
    for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + 1)) {
      const end = at + word.length;
      if (!/\w/.test(text.charAt(at - 1) + text.charAt(end))) return Range.create(line, at, line, end);
    }
  }
  const start = Math.max(text.search(/[^\s-]/), 0);
  return Range.create(line, start, line, Math.max(text.trimEnd().length, start));
}

/** Tells the editor of findings: for each version of an open file, and otherwise when they change. */
export class Diagnostics {
  private readonly sent = new Map<string, { uri: string; stamp: string }>();

  constructor(
    private readonly documents: Documents,
    private readonly send: (params: PublishDiagnosticsParams) => void,
  ) {}

  showAll(findings: readonly Finding[]): void {
    const files = new Map([...this.documents.open.keys(), ...this.sent.keys()].map((file) => [file, [] as Finding[]]));
    for (const finding of findings.filter(({ file, severity }) => file.startsWith('/') && SEVERITIES[severity])) {
      if (!files.has(finding.file)) files.set(finding.file, []);
      files.get(finding.file)?.push(finding);
    }
    for (const [file, own] of files) this.show(file, own);
  }

  show(file: string, all: readonly Finding[]): void {
    const findings = all.filter(({ severity }) => SEVERITIES[severity]);
    const [uri, version] = [this.documents.uriOf(file), this.documents.open.get(file)?.version];
    const stamp = JSON.stringify([uri, version, findings]);
    const last = this.sent.get(file);
    if (last?.stamp === stamp) return;
    if (last && last.uri !== uri) this.send({ uri: last.uri, diagnostics: [] });
    const lines = findings.length > 0 ? this.documents.textOf(file).split(/\r\n?|\n/) : [];
    const diagnostics = findings.map(
      (finding): Diagnostic => ({
        range: rangeOf(finding, lines),
        severity: SEVERITIES[finding.severity],
        code: finding.kind,
        source: 'saltern',
        message: finding.message,
      }),
    );
    this.send({ uri, version, diagnostics });
    if (findings.length > 0 || version !== undefined) this.sent.set(file, { uri, stamp });
    else this.sent.delete(file);
  }

  /** A file that is opened again starts its versions again. */
  resend(file: string): void {
    const last = this.sent.get(file);
    if (last) this.sent.set(file, { ...last, stamp: '' });
  }
}
