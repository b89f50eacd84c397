import { Argument } from 'commander';
import { createCommand, parseCommand } from '../flags/command.ts';
import { writeOut } from '../output/streams.ts';

const COMMANDS = 'saltern salt salt-call salt-cp salt-key salt-run salt-ssh';

/** Each only hands the words so far to `saltern complete`, and offers files when that has nothing. */
const SCRIPTS = {
  bash: (
    names: string,
  ) => `_saltern() { mapfile -t COMPREPLY < <(saltern complete "\${COMP_WORDS[@]:0:COMP_CWORD+1}" 2>/dev/null | while IFS= read -r word; do printf '%q\\n' "$word"; done); }
complete -o default -F _saltern ${names}
`,
  zsh: (names: string) => `_saltern() {
  local -a found=(\${(f)"$(saltern complete "\${(@)words[1,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
compdef _saltern ${names}
`,
  fish: (names: string) => `function __saltern
  set -l word (commandline -ct)
  saltern complete (commandline -opc) "$word" 2>/dev/null; or __fish_complete_path "$word"
end
for name in ${names}
  complete -c $name -f -a '(__saltern)'
end
`,
};

export async function run(argv: string[]): Promise<number> {
  const command = createCommand(
    'saltern completion',
    "Prints a shell's completion script, to be sourced at its start.",
  );
  command.addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)));
  command.addArgument(new Argument('[commands...]', 'Complete only these').choices(COMMANDS.split(' ')));
  const [shell, ...names] = parseCommand(command, argv).operands;
  writeOut(SCRIPTS[shell as keyof typeof SCRIPTS](names.join(' ') || COMMANDS));
  return 0;
}
