export { STREAMING_RUNNERS } from '../runner/run.ts';
