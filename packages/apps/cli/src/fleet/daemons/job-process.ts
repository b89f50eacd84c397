export { run } from '../../daemons/job-process.ts';
