// Moved. This goes once nothing imports it.
export * from '@saltern/grains';
