export { serveAsWorker as run } from '@saltern/impact';
