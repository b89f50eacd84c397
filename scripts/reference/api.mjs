// The pages of docs/reference/ on the HTTP routes, events, beacons, returners and other extensions.

export async function apiPages() {
  return [];
}
