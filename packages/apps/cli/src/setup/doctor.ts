import { loadMinionConfig } from '@saltern/config';
import { loadDiagnosis } from '@saltern/minion';
import { configSource, createCommand, openLog, parseCommand } from '../flags/command.ts';
import { createPrinter } from '../output/printer.ts';
import { writeOut } from '../output/streams.ts';

export async function run(argv: string[]): Promise<number> {
  const command = createCommand(
    'saltern doctor',
    "Takes a minion's steps to its master one by one, and says which fails and why. Of several masters it " +
      "tries each. It does sign in, so it leaves the minion's key with the master.",
  );
  const { flags } = parseCommand(command, argv);
  const config = await loadMinionConfig(configSource(flags));
  const log = openLog(config, flags.logFile);
  const { paint, show } = (await createPrinter(config.settings, log)).style;
  let status = 0;
  for await (const { step, passed, text } of (await loadDiagnosis()).diagnose(config, log)) {
    writeOut(`${passed ? paint('green', 'ok  ') : paint('lightRed', 'FAIL')}  ${step.padEnd(8)} ${show(text)}\n`);
    if (!passed) status = 1;
  }
  return status;
}
