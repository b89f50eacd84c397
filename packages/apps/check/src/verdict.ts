import type { Finding, FindingKind } from './findings.ts';

export interface Cause {
  readonly kind: FindingKind;
  readonly errors: number;
  readonly subjects: readonly string[];
}

export interface Verdict {
  readonly verdict: 'runs' | 'runs-with-borrow-from' | 'does-not-run' | 'undecided';
  /** The value of `borrow_from` that it takes. */
  readonly borrowFrom?: string;
  readonly borrowed: readonly string[];
  /** The errors that borrowing does not mend, by kind. */
  readonly causes: readonly Cause[];
  /** Names are missing, and there was no Salt to ask for them. */
  readonly lacksLender: boolean;
}

const subjectsOf = (findings: readonly Finding[]): string[] =>
  [...new Set(findings.flatMap(({ subject }) => subject ?? []))].sort();

export function verdictOf(findings: readonly Finding[]): Verdict {
  const needed = findings.filter(({ severity }) => severity === 'error' || severity === 'borrowed');
  const lent = needed.filter(({ borrow_from }) => borrow_from);
  const fatal = needed.filter(({ borrow_from }) => !borrow_from);
  const causes = [...new Set(fatal.map(({ kind }) => kind))].map((kind) => {
    const own = fatal.filter((finding) => finding.kind === kind);
    return { kind, errors: own.length, subjects: subjectsOf(own) };
  });
  const isUnread = findings.some(({ severity, kind }) => severity === 'undecided' && kind === 'setting');
  const otherwise = lent.length > 0 ? 'runs-with-borrow-from' : 'runs';
  return {
    verdict: fatal.length > 0 ? 'does-not-run' : isUnread ? 'undecided' : otherwise,
    borrowFrom: lent[0]?.borrow_from ?? undefined,
    borrowed: subjectsOf(lent),
    causes,
    lacksLender: fatal.some(({ borrow_from }) => borrow_from === null),
  };
}
