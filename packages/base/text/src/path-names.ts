/** Whether a path is the folder or lies under it, judged by the names alone. */
export const isWithin = (folder: string, path: string): boolean =>
  `${path}/`.startsWith(folder.endsWith('/') ? folder : `${folder}/`);

/** Unlike `join`, it leaves a name such as `..` as it is. */
export const childOf = (folder: string, name: string): string => (folder === '/' ? `/${name}` : `${folder}/${name}`);
