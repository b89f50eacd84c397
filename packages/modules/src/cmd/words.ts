export { splitShellWords as splitWords } from '@saltern/data';
