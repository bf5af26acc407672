-- The older tokeniser. It joins the path in _maxent_tokens_by.

-- The tokens of model format 1, which folded only case and width.
CREATE OR REPLACE MACRO _maxent_format_1_tokens(original) AS
regexp_extract_all(
    nfc_normalize(replace(replace(translate(
        replace(lower(original), chr(0), ' '),
        'ａｂｃｄｅｆｇｈｉｊｋｌｍｎｏｐｑｒｓｔｕｖｗｘｙｚ０１２３４５６７８９＄￠￡￥￦'
        || 'ｦｧｨｩｪｫｬｭｮｯｰｱｲｳｴｵｶｷｸｹｺｻｼｽｾｿﾀﾁﾂﾃﾄﾅﾆﾇﾈﾉﾊﾋﾌﾍﾎﾏﾐﾑﾒﾓﾔﾕﾖﾗﾘﾙﾚﾛﾜﾝﾞﾟ' || chr(173),
        'abcdefghijklmnopqrstuvwxyz0123456789$¢£¥₩'
        || 'ヲァィゥェォャュョッーアイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワン'
        || chr(12441) || chr(12442)
    ), '！', '!'), '？', '?')),
    _maxent_word_pattern()
);
