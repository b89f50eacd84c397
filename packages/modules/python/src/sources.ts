export { STAND_IN } from './salt/modules.ts';
