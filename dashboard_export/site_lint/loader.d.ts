// What source.js and data.js put on the window. data.js is checked by inference, without annotations.

interface Window {
  pawlSource: { folder: string };
  pawlData: object;
}
