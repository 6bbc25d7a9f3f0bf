use tieout_core::Shape;

use super::{both, csv, mentions, place, read, shown};

fn tidy(text: &str) -> String {
    shown(read("t.csv", text).first())
}

#[test]
fn years_across_the_top_become_rows_in_base_units() {
    let text = "Sales by region\n(in thousands of dollars)\n\nRegion,2022,2023,Total\nEast,\"1,000\",1.2,1001.2\nWest,600,9,609\nTotal,1600,10.2,1610.2\n";
    let read = both("t.csv", text);
    assert_eq!(
        shown(read.first()),
        "Region|Year|Sales; East|2022|1000000; East|2023|1200; West|2022|600000; West|2023|9000"
    );
    assert_eq!(
        (place(read.first(), 3, "Sales"), read.first().title.as_deref()),
        ("C6".into(), Some("Sales by region"))
    );
    assert_eq!(shown(read.table("t_totals")), "Region|Year|Sales; Total|2022|1600000; Total|2023|10200");
    assert_eq!(read.table("t_totals").shape, Shape::Totals { of: "t".into() });
    assert_eq!(shown(read.table("t_other")), "Region|Total; East|1001200; West|609000");
    assert_eq!(read.first().cautions, [""; 0]);
}

#[test]
fn periods_are_found_in_their_usual_forms() {
    assert_eq!(tidy("k,Jan,Feb\na,5,7\n"), "k|Month|Value; a|Jan|5; a|Feb|7");
    assert_eq!(tidy("k,FY23,FY24\na,5,7\n"), "k|Year|Value; a|2023|5; a|2024|7");
    assert_eq!(tidy("k,2003-04,2004-05\na,5,7\n"), "k|Year|Value; a|2003-04|5; a|2004-05|7");
    assert_eq!(
        tidy("k,2022,2023\na,1950,2010\nb,1800,2100\n"),
        "k|Year|Value; a|2022|1950; a|2023|2010; b|2022|1800; b|2023|2100"
    );
    assert_eq!(
        tidy(",2023,,2024,\nk,Q3,Q4,Q1,Q2\na,5,7,4,8\n"),
        "k|Quarter|Value; a|2023-07-01|5; a|2023-10-01|7; a|2024-01-01|4; a|2024-04-01|8"
    );
    assert_eq!(tidy("k,2023,,2024,\n,Units,Cost,Units,Cost\na,5,7,4,8\n"), "k|Year|Units|Cost; a|2023|5|7; a|2024|4|8");
    assert_eq!(tidy("k,pop2000,pop2010,pop2020\na,5,7,4\n"), "k|Year|pop; a|2000|5; a|2010|7; a|2020|4");
    assert_eq!(tidy("k,budget_2013,gross_2013\na,5,7\n"), "k|budget_2013|gross_2013; a|5|7");
}

#[test]
fn a_stated_scale_spares_years_prices_and_amounts_per_share() {
    assert_eq!(tidy("In millions\nYear,Sales,Price\n2023,2,3\n"), "Year|Sales|Price; 2023|2000000|3");
    assert_eq!(
        tidy("In millions\nItem,Amount\nSales,20\nEarnings per share,3\n"),
        "Item|Amount; Sales|20000000; Earnings per share|3"
    );
}

#[test]
fn a_total_that_does_not_foot_is_kept_apart_and_mentioned() {
    let read = both("t.csv", "day,shop,sum\n2024-01-05,a,10\n2024-01-06,b,20\nTotal,,35\n");
    assert_eq!(read.first().rows, 2);
    assert!(mentions(&read.first().cautions, "C4 is 35, but its parts add up to 30"));
    assert_eq!(csv("shop,sum\na,10\nb,20\n,30\n"), "shop|sum; a|10; b|20");
}

#[test]
fn names_and_coincidences_are_not_totals() {
    assert_eq!(
        csv("film,gross\nAlien,104\nHeat,187\nTotal Recall,261\n"),
        "film|gross; Alien|104; Heat|187; Total Recall|261"
    );
    assert_eq!(tidy("firm,sales\nShell,380\nTotal,260\nBP,240\n"), "firm|sales; Shell|380; Total|260; BP|240");
    assert_eq!(csv("shop,n\nAsh,22\nElm,11\nFir,11\n"), "shop|n; Ash|22; Elm|11; Fir|11");
    assert_eq!(csv("name,pay\nAl,\nBo,5\nCy,6\nDi,\n"), "name|pay; Al|; Bo|5; Cy|6; Di|");
}

#[test]
fn sections_become_a_column_and_subtotals_move_out() {
    let read = read(
        "t.csv",
        "Item,Cost\nFruit,\n  Fig,1\n  Pear*,2\nTotal fruit,3\nNuts,\n  Pecan,4\nTotal nuts,4\nTotal,7\n* Imported\n",
    );
    assert_eq!(shown(read.first()), "Section|Item|Cost; Fruit|Fig|1; Fruit|Pear|2; Nuts|Pecan|4");
    assert_eq!(shown(read.table("t_totals")), "Section|Item|Cost; Fruit|Total fruit|3; Nuts|Total nuts|4; |Total|7");
    assert_eq!(read.first().cautions, [""; 0]);
}

#[test]
fn labels_printed_once_are_carried_down() {
    let text = "Area,Shop,Sum\nEast,a,1\n,b,2\nEast Total,,3\nWest,c,4\n,d,6\nWest Total,,10\nGrand Total,,13\n";
    assert_eq!(tidy(text), "Area|Shop|Sum; East|a|1; East|b|2; West|c|4; West|d|6");
}

#[test]
fn aggregates_stay_under_a_flag() {
    let flagged = |text: &str| {
        let read = read("t.csv", text);
        let (table, columns) = (read.first(), &read.first().cells.columns);
        let is_flagged = |&row: &usize| table.aggregate_flag.is_some_and(|flag| columns[flag][row] == true.into());
        (0..table.rows as usize).filter(is_flagged).map(|row| columns[0][row].to_string()).collect::<Vec<_>>()
    };
    assert_eq!(flagged("land,gdp\nFrance,3\nWorld,99\nItaly,2\nEuro area,15\nJapan,4\n"), ["World", "Euro area"]);
    assert_eq!(flagged("area,gdp\nEurope,3\nAsia,9\nAfrica,2\n"), [""; 0]);
    assert_eq!(flagged("unit,n\nField,5\n  North,2\n  South,3\nOffice,4\n"), ["Field"]);
    assert_eq!(
        flagged(
            "kind,year,n\nAll storms,2020,5\nAll storms,2021,9\nHail,2020,2\nHail,2021,4\nSnow,2020,3\nSnow,2021,5\n"
        ),
        ["All storms"; 2]
    );
    let land = "place,men,women\nRealm,1111110,1357924\nUpper,412345,657001\nLower,698765,700923\na,312344,257000\nb,100001,400001\nc,398764,300922\nd,300001,400001\n";
    assert_eq!(flagged(land), ["Realm", "Upper", "Lower"]);
}

#[test]
fn blocks_of_one_shape_combine_and_others_stay_apart() {
    let read = read("t.csv", "2023\nshop,sum\na,1\nb,2\n\n2024\nshop,sum\na,3\n\nStaff\nname,age,pay\nAl,30,5\n");
    assert_eq!(shown(read.first()), "Year|shop|sum; 2023|a|1; 2023|b|2; 2024|a|3");
    assert_eq!(shown(&read.catalog.tables[1]), "name|age|pay; Al|30|5");
    assert_eq!(
        tidy("North,,,South,\nshop,sum,,shop,sum\na,1,,c,3\nb,2,,,\n"),
        "Block|shop|sum; North|a|1; North|b|2; South|c|3"
    );
}

#[test]
fn age_bands_in_headers_are_not_years() {
    let read = read("t.csv", "state,deaths1820,deaths2124,pop1820,pop2124\nal,1,2,30,40\naz,5,6,70,80\n");
    assert_eq!(shown(read.first()), "state|deaths1820|deaths2124|pop1820|pop2124; al|1|2|30|40; az|5|6|70|80");
}
