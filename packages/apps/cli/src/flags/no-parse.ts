import { type Command, Option } from 'commander';

/** Adds `--no-parse=a,b`, whose names are then under the key `noParse`, for `parseFunctionArguments`. */
export function addNoParseFlag(command: Command): Command {
  const option = new Option('--no-parse <names>', 'Keyword arguments, separated by commas, whose values stay text');
  // To commander, every flag that starts with `--no-` is a switch.
  option.negate = false;
  return command.addOption(option.argParser((names) => names.split(',').map((name) => name.trim())));
}
