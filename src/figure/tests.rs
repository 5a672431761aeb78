use resvg::usvg::roxmltree::Document;

use super::*;
use crate::features::RecipeConfig;
use crate::linalg::RowMap;
use crate::table::Field;
use crate::testing::open_text;

/// A figure coloured by class, in which the first half of the rows has one class and the second half the other.
fn figure(rows: usize, classes: [&str; 2], position_of: impl Fn(usize) -> [f32; 2]) -> Figure {
    let lines: String = (0..rows).map(|row| format!("{},{row}\n", classes[2 * row / rows])).collect();
    let table = open_text(&format!("class,x\n{lines}"));
    let colouring = Colouring::new(
        &table,
        &RecipeConfig::guessed(&table),
        Field::whole(crate::table::ColumnId::Source(0)),
        ColourScaleOptions::default(),
        ColourSource::Automatic,
    )
    .unwrap();
    Figure {
        target_name: None,
        page: PageOptions { title: "Cats & <dogs>".into(), pixels: [480, 360], is_dark: false },
        positions: Arc::new(Matrix::from_values(2, (0..rows).flat_map(position_of).collect())),
        point_colours: Arc::new(point_colours(&RowMap::All, rows, Some(&colouring.colours), None)),
        legend: Some(colouring.legend.clone()),
        names: Some(Arc::new(NamePlacer::new(Arc::new(colouring), &RowMap::All))),
        markers: Vec::new(),
        point_style: PointStyle { opacity: Some(1.0), ..PointStyle::default() },
        bounds: None,
    }
}

fn scattered(row: usize) -> [f32; 2] {
    [0, 1].map(|axis| crate::util::random::signed_unit(axis, row))
}

fn count_pixels(image: &Pixmap, colour: Rgb) -> usize {
    image.data().chunks(4).filter(|pixel| pixel[..3] == colour).count()
}

#[test]
fn svg_keeps_text_as_text_and_embeds_many_points_as_an_image() {
    for (rows, circles, images) in
        [(MAX_VECTOR_POINTS, MAX_VECTOR_POINTS + 2, 0), (MAX_VECTOR_POINTS + 2, 2, 1)]
    {
        let svg =
            figure(rows, ["</text><script>", "東京"], |row| [(2 * row / rows) as f32, scattered(row)[1]])
                .svg()
                .unwrap();
        let document = Document::parse(&svg).unwrap();
        let tagged = |tag: &'static str| document.descendants().filter(move |node| node.has_tag_name(tag));
        let texts: Vec<_> = tagged("text").filter_map(|node| node.text()).collect();
        assert_eq!(texts, ["</text><script>", "東京", "class", "</text><script>", "東京", "Cats & <dogs>"]);
        assert_eq!(tagged("circle").count(), circles);
        assert_eq!(tagged("image").count(), images);
    }
}

#[test]
fn the_class_that_comes_last_in_the_file_does_not_lie_on_top() {
    let crowded = figure(40_000, ["a", "b"], scattered);
    let image = Figure { point_style: PointStyle { point_size: 4.0, ..crowded.point_style }, ..crowded }
        .image()
        .unwrap();
    let [first, last] = [0, 1].map(|class| count_pixels(&image, palette::category(class)) as f32);
    assert!(first > 5000.0, "{first}");
    assert!((first / last - 1.0).abs() < 0.1, "{first} against {last}");
    // The title is in the top 28 rows. With no system fonts, its letters are too thin for any pixel to be fully dark.
    let dark_pixels = image.data().chunks(4).take(480 * 28).filter(|pixel| pixel[0] < 200);
    assert!(dark_pixels.count() > 80, "the title must be drawn");
}

#[test]
fn density_is_darkest_where_most_rows_are() {
    let mut pile = figure(3000, ["a", "b"], |row| if row % 2 == 0 { [0.5, 0.5] } else { scattered(row) });
    pile.point_style.shows_density = true;
    pile.names = None;
    pile.page.title.clear();
    let image = pile.image().unwrap();
    let layout = pile.layout();
    let green_at = |position| {
        let [x, y] = layout.page_from_map(position).map(|length| (length * layout.pixels_per_unit) as u32);
        image.pixel(x, y).unwrap().green()
    };
    assert!(green_at([0.5, 0.5]) < 40);
    assert!(green_at([0.5, -0.5]) > 150);
    assert!(green_at([-0.5, 0.5]) > 150);
}

#[test]
fn points_that_all_coincide_are_still_drawn() {
    let coincident = Figure { legend: None, names: None, ..figure(10, ["a", "a"], |_| [3.0, 3.0]) };
    assert!(count_pixels(&coincident.image().unwrap(), [255; 3]) < 480 * 360 - 1);
}
