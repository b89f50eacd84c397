import { serve } from '@saltern/lsp';
import { type CommonFlags, collect, createCommand, parseCommand } from '../flags/command.ts';

interface LspFlags extends CommonFlags {
  readonly fileRoot?: string[];
  readonly pillarRoot?: string[];
}

export async function run(argv: string[]): Promise<number> {
  const command = createCommand('saltern lsp', 'A language server for state and pillar trees. An editor starts it.')
    .option('--file-root <folder>', 'A state tree, in place of those that it finds; may be repeated', collect)
    .option('--pillar-root <folder>', 'The same for pillar', collect)
    .option('--stdio', 'Talk over standard input and output, as it always does');
  parseCommand<LspFlags>(command, argv);
  return serve();
}
