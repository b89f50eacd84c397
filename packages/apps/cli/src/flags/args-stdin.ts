import { readFileSync } from 'node:fs';

/** With `--args-stdin`, each line of standard input is one more word of the command line. */
export function withPipedWords(argv: readonly string[]): readonly string[] {
  if (argv.find((word) => word === '--args-stdin' || word === '--') !== '--args-stdin') return argv;
  const lines = readFileSync(0, 'utf8').split(/\r?\n/);
  return [...argv, ...lines.filter(Boolean)];
}
