export { startApi } from './listen.ts';
