import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { type CiReport, reportAsJunit, reportAsSarif, repositoryAround } from '@saltern/check';
import type { Command } from 'commander';

export interface CiFlags {
  readonly junit?: string;
  readonly sarif?: string;
}

export const withCiFlags = (command: Command): Command =>
  command
    .option('--junit <file>', 'Also write the results to this file as JUnit XML')
    .option('--sarif <file>', 'Also write what is wrong to this file as SARIF 2.1.0');

/** Paths in the reports start at the top of the git repository that the command runs in. */
export function writeCiReports({ junit, sarif }: CiFlags, report: CiReport): void {
  for (const [file, format] of [
    [junit, reportAsJunit],
    [sarif, reportAsSarif],
  ] as const) {
    if (file === undefined) continue;
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, format(report, repositoryAround('.')));
  }
}
