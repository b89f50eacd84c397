// Stands for zeromq's lib/load-addon.js in the pack, where `__dirname` is dist/app.
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { loadAddon } from 'cmake-ts/build/loader';

/** Looks where Node would. `require.resolve` would first load Node's resolver of ES modules. */
function buildsFrom(folder) {
  const builds = `${folder}/node_modules/zeromq/build`;
  if (existsSync(builds)) return builds;
  if (folder === '/') throw new Error(`The installation in ${__dirname} lacks the library zeromq`);
  return buildsFrom(dirname(folder));
}

export default loadAddon(buildsFrom(__dirname));
