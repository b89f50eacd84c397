export * from './check.ts';
export type { Finding, FindingKind, Severity } from './findings.ts';
export * from './report.ts';
