import type { RenderEnvironment, RenderRequest } from '../../environment.ts';
import type { Item } from '../values/item.ts';
import { SaltFunctions } from './salt-functions.ts';

const folderOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));

export function fileVariables(path: string): Map<string, Item> {
  const folder = folderOf(path);
  return new Map<string, Item>()
    .set('tplfile', path)
    .set('tpldir', folder || '.')
    .set('tpldot', folder.replaceAll('/', '.'));
}

/** What Salt gives every template, and then what the request adds. */
export function standardVariables(
  { path, sls, saltenv, variables }: RenderRequest,
  { grains, pillar, opts, functions }: RenderEnvironment,
  lenient: boolean,
): Map<string, Item> {
  const names = path === undefined ? new Map<string, Item>() : fileVariables(path).set('tplpath', path);
  const salt = new SaltFunctions(functions, lenient);
  names
    .set('salt', salt)
    .set('__salt__', salt)
    .set('grains', grains)
    .set('pillar', pillar)
    .set('opts', opts)
    .set('saltenv', saltenv);
  if (sls !== undefined) {
    const folder = folderOf(path ?? sls.replaceAll('.', '/'));
    names.set('sls', sls).set('slspath', folder).set('sls_path', folder.replaceAll('/', '_'));
    names.set('slsdotpath', folder.replaceAll('/', '.')).set('slscolonpath', folder.replaceAll('/', ':'));
  }
  variables?.forEach((value, name) => {
    if (typeof name === 'string') names.set(name, value);
  });
  return names;
}
