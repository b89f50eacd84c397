export { isOfFiles, isToBeRepaired, survey, type Watched } from './check.ts';
export { repair } from './repair.ts';
