export { COMMANDS as fleetCommands } from '../commands.ts';
