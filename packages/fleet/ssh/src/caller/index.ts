export { Roster } from '../roster/roster.ts';
export { Hosts, RAW_FUNCTION } from './hosts.ts';
export { rollOut } from './rollout.ts';
