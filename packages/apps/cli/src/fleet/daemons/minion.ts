export { run } from '../../daemons/minion.ts';
