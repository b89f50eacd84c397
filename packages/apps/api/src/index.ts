export { type ApiOptions, type RunningApi, startApi } from './listen.ts';
