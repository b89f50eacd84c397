export { run } from '../../daemons/grains-process.ts';
