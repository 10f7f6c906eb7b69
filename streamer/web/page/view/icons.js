// Line icons on a grid of 16.

const PATHS = {
  chevron: 'M6 4l4 4-4 4',
  back: 'M10 4L6 8l4 4',
  check: 'M3.5 8.5l3 3 6-7',
  cross: 'M4 4l8 8M12 4l-8 8',
  plus: 'M8 3v10M3 8h10',
  square: 'M4.5 4.5h7v7h-7z',
  spinner: 'M8 2.5A5.5 5.5 0 1 1 2.5 8',
  pause: 'M6 4v8M10 4v8',
  download: 'M8 2.5v8M5 7.5l3 3 3-3M3 13.5h10',
  theme: 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2v12M8 5h5M8 8h6M8 11h5',
  leave: 'M6.5 2.5H3v11h3.5M7 8h7M11 5l3 3-3 3',
};

const SVG = 'http://www.w3.org/2000/svg';

export function icon(name) {
  const svg = document.createElementNS(SVG, 'svg');
  svg.setAttribute('class', `icon ${name}`);
  svg.setAttribute('viewBox', '0 0 16 16');
  svg.setAttribute('aria-hidden', 'true');
  svg.appendChild(document.createElementNS(SVG, 'path')).setAttribute('d', PATHS[name]);
  return svg;
}
