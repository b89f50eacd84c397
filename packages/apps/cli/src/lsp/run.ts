import { serve } from '@saltern/lsp';
import { type CommonFlags, collect, createCommand, parseCommand } from '../flags/command.ts';
import { addHelpSection } from '../flags/help.ts';

interface LspFlags extends CommonFlags {
  readonly fileRoot?: string[];
  readonly pillarRoot?: string[];
}

const ROOTS = `Without -c, --file-root or --pillar-root, it looks for the roots around each file that is opened, and reads no \
config. An editor may also send them as the initialization options fileRoots, pillarRoots, configDir and saltclass. A flag \
wins over its option.`;

export async function run(argv: string[]): Promise<number> {
  const command = createCommand('saltern lsp', 'A language server for state and pillar trees. An editor starts it.')
    .option('--file-root <folder>', 'A state tree, in place of those that it finds; may be repeated', collect)
    .option('--pillar-root <folder>', 'The same for pillar', collect)
    .option('--stdio', 'Talk over standard input and output, as it always does')
    .option('--clientProcessId <pid>', 'End when this process does');
  addHelpSection(command, 'Roots', ROOTS);
  addHelpSection(command, 'Exit status', {
    0: 'The editor shut it down',
    1: 'The editor left without that',
    2: 'A wrong flag',
  });
  const { flags } = parseCommand<LspFlags>(command, argv);
  return serve({ configDir: flags.configDir, fileRoots: flags.fileRoot, pillarRoots: flags.pillarRoot });
}
